package goblet.nativeimage.substitute;

/** What the substituter tells the build, on its standard output. {@code native_image/substitutions.rs} reads it. */
final class Report {
    private Report() {}

    /** A condition may print too, so each line starts with the byte 1. */
    private static void line(String... words) {
        System.out.println("\n\1" + String.join(" ", words));
    }

    static void warn(String message) {
        line("warning", message);
    }

    /** A library's change that goblet has no need of. */
    static void passOver(String message) {
        line("passed", message);
    }

    /** An option of {@code java} that the changed classes need. */
    static void option(String option) {
        line("option", option);
    }

    /** The loader of the JDK's class {@code user} must find {@code lent}. Both are internal names. */
    static void lend(String user, String lent) {
        line("lend", user, lent);
    }

    /** The class in {@code java.base} with the flag that the JDK's changed code asks. */
    static void switchInJdk(String name) {
        line("switch", name);
    }

    static void changeJdkMethod(Ref method) {
        line("method", Classes.internalName(method.owner()), method.name(), method.descriptor());
    }
}
