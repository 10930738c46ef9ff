package goblet.nativeimage.substitute;

import goblet.nativeimage.BuildError;

/** What a process that rewrites classes tells the build, on its standard output. {@code rewriting.rs} reads it. */
public final class Report {
    private Report() {}

    public interface Work {
        void run() throws Exception;
    }

    /** Ends the process after {@code work}. It prints a failure as its three parts, each after a zero byte. */
    public static void run(String failure, Work work) {
        try {
            work.run();
        } catch (Throwable thrown) {
            var error = BuildError.of(failure, thrown, "check the class path");
            System.out.println(String.join("\0", "", error.getMessage(), error.reason, error.hint));
            System.exit(1);
        }
        // The program's code may have started a thread.
        System.exit(0);
    }

    /** A condition may print too, so each line starts with the byte 1. */
    private static void line(String... words) {
        System.out.println("\n\1" + String.join(" ", words));
    }

    public static void warn(String message) {
        line("warning", message);
    }

    /** A line of the table of entry points. */
    public static void entryPoint(String fields) {
        line("entry", fields);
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
