package goblet.nativeimage.c;

/**
 * A build gives this class a native method for each signature that the program calls in C, a method that finds each
 * function, and other bodies for these two.
 */
public final class Natives {
    private Natives() {}

    /** The libraries that the program names, with slashes between them. */
    static String libraries() {
        return "";
    }

    /** Of what the pointer type with this binary name points to. */
    public static int sizeOf(String type) {
        throw new IllegalArgumentException("the size of " + type + " is not known");
    }
}
