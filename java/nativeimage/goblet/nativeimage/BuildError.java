package goblet.nativeimage;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Collectors;

/** A failure, its cause and a remedy, as goblet reports them. */
public final class BuildError extends Error {
    private static final long serialVersionUID = 1;

    public final String reason;
    public final String hint;

    public BuildError(String failure, String reason, String hint) {
        super(failure);
        this.reason = reason;
        this.hint = hint;
    }

    /** Blames the program's code for an exception, unless that is a diagnosis already. */
    public static BuildError of(String failure, Throwable thrown, String hint) {
        if (thrown instanceof BuildError error) {
            return error;
        }
        String missing = thrown instanceof LinkageError ? String.valueOf(thrown.getMessage()).replace('/', '.') : "";
        boolean usesInternals = missing.contains("com.oracle.svm.") || missing.contains("graal");
        String remedy = "goblet has the Feature API, but not GraalVM's internals; leave this code out of the build, "
                + "with `--exclude-config` if a jar's native-image.properties names it";
        return new BuildError(failure, trace(thrown), usesInternals ? remedy : hint);
    }

    /** The stack trace, without the builder's frames. */
    public static String trace(Throwable thrown) {
        var text = new StringWriter();
        thrown.printStackTrace(new PrintWriter(text));
        return text.toString().lines()
                .filter(line -> !line.startsWith("\t... ") && !line.contains("goblet.nativeimage."))
                .map(String::strip)
                .collect(Collectors.joining("\n    "));
    }
}
