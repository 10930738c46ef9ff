import com.google.javascript.jscomp.CompilationLevel;
import com.google.javascript.jscomp.Compiler;
import com.google.javascript.jscomp.CompilerOptions;
import com.google.javascript.jscomp.SourceFile;
import com.google.javascript.jscomp.WarningLevel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.logging.Level;

/** Closure Compiler minifies lodash.js. Takes the folder of inputs. */
final class WarmClosure {
    public static void main(String[] arguments) throws Exception {
        String source = Files.readString(Path.of(arguments[0], "lodash/lodash.js"));
        Compiler.setLoggingLevel(Level.OFF);
        Warm.measure(() -> minify(source));
    }

    private static long minify(String source) {
        var options = new CompilerOptions();
        CompilationLevel.SIMPLE_OPTIMIZATIONS.setOptionsForCompilationLevel(options);
        WarningLevel.QUIET.setOptionsForWarningLevel(options);
        var compiler = new Compiler();
        if (!compiler.compile(List.of(), List.of(SourceFile.fromCode("lodash.js", source)), options).success) {
            throw new AssertionError(compiler.getErrors());
        }
        return compiler.toSource().hashCode();
    }
}
