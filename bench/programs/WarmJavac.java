import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** javac compiles Commons Lang from memory to memory. Takes the folder of inputs. */
final class WarmJavac {
    public static void main(String[] arguments) throws Exception {
        List<JavaFileObject> sources = read(Path.of(arguments[0], "tree"));
        var javac = ToolProvider.getSystemJavaCompiler();
        try (var files = javac.getStandardFileManager(null, null, null)) {
            Warm.measure(() -> {
                var classes = new Classes(files);
                var problems = new DiagnosticCollector<>();
                if (!javac.getTask(null, classes, problems, List.of("-g", "-proc:none"), null, sources).call()) {
                    throw new AssertionError(problems.getDiagnostics());
                }
                return classes.checksum;
            });
        }
    }

    private static List<JavaFileObject> read(Path folder) throws IOException {
        var sources = new ArrayList<JavaFileObject>();
        try (var jars = Files.list(folder);
                var jar = FileSystems.newFileSystem(jars.findAny().orElseThrow());
                var paths = Files.walk(jar.getPath("/org"))) {
            for (Path path : paths.filter(path -> path.toString().endsWith(".java")).sorted().toList()) {
                sources.add(SimpleJavaFileObject.forSource(URI.create("memory:" + path), Files.readString(path)));
            }
        }
        return sources;
    }

    /** Sums up the class files instead of writing them. */
    private static final class Classes extends ForwardingJavaFileManager<JavaFileManager> {
        long checksum;

        Classes(JavaFileManager files) {
            super(files);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(Location location, String name, JavaFileObject.Kind kind, FileObject source) {
            return new SimpleJavaFileObject(URI.create("memory:/" + name), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return new ByteArrayOutputStream() {
                        @Override
                        public void close() {
                            checksum += Arrays.hashCode(toByteArray());
                        }
                    };
                }
            };
        }
    }
}
