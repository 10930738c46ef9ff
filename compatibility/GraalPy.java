import java.io.File;
import java.io.IOException;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Source;

/** Runs a Python file on GraalPy. */
public final class GraalPy {
    private GraalPy() {}

    public static void main(String[] args) throws IOException {
        try (Context context = Context.newBuilder("python").allowAllAccess(true).build()) {
            context.eval(Source.newBuilder("python", new File(args[0])).build());
        }
    }
}
