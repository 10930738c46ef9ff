package goblet.nativeimage.c;

/** Stands in for the main class of a library that has none. */
public final class NoMain {
    private NoMain() {}

    public static void main(String[] arguments) {}
}
