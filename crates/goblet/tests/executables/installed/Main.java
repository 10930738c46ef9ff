import java.io.File;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.URL;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.jar.JarFile;

/** Installed as {@code tool/bin/app.jar}, with {@code tool/lib/part.jar} and {@code tool/bin/ext/extra.jar}. */
public class Main {
    static final URL EARLY = Main.class.getProtectionDomain().getCodeSource().getLocation();
    static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "files" -> files();
            case "folder" -> folder();
            case "parent" -> parent();
            default -> {
                System.out.println(List.of(arguments) + " " + System.getProperty("p") + " " + source(Class.forName("Part")));
                System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments() + " " + new TreeMap<>(System.getenv()).get("KEPT"));
                System.exit(7);
            }
        }
    }

    static void show(Callable<?> step) {
        try {
            System.out.println(step.call());
        } catch (Exception e) {
            System.out.println(e);
        }
    }

    static Path source(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    /** Without the executable, which {@code java} does not have. */
    static List<String> tree(Path top) throws Exception {
        try (var paths = Files.walk(top, FileVisitOption.FOLLOW_LINKS)) {
            return paths.filter(path -> !path.endsWith("app")).map(path -> top.relativize(path).toString()).sorted().toList();
        }
    }

    static String run(ProcessBuilder command) throws Exception {
        Process process = command.redirectErrorStream(true).start();
        return new String(process.getInputStream().readAllBytes()) + process.waitFor();
    }

    static void files() throws Exception {
        Path self = source(Main.class), bin = self.getParent(), top = bin.getParent();
        show(() -> List.of(EARLY, self.toRealPath(), System.getProperty("java.class.path"), System.getProperty("sun.java.command")));
        show(() -> source(Class.forName("Part")) + " " + source(Class.forName(String.join("", "Ex", "tra"))));
        show(() -> Main.class.getResource("/Part.class") + " " + Main.class.getResourceAsStream("/Extra.class").read());
        show(() -> tree(top) + " " + new TreeSet<>(List.of(top.toFile().list())));
        for (Path jar : List.of(self, Path.of("../tool/lib/part.jar"), top.resolve("lib/../bin/ext/extra.jar"), Path.of("link/lib/part.jar"))) {
            try (var open = new JarFile(jar.toFile())) {
                System.out.println(open.size() + " " + Files.size(jar) + " " + jar.toRealPath() + " " + jar.toFile().getCanonicalPath());
            }
        }
        show(() -> Files.readString(top.resolve("lib/../bin/app.conf")) + Files.exists(top.resolve("lib/absent/../part.jar")));
        show(() -> Files.isSameFile(top.resolve("lib/.."), top) + " " + Files.isSameFile(top.resolve("lib"), bin.resolve("ext")));
        show(() -> Files.isWritable(top.resolve("lib")) + " " + (top.resolve("lib").toFile().getTotalSpace() > 0));
        Path log = Files.writeString(top.resolve("lib/new.log"), "written");
        show(() -> run(new ProcessBuilder("cat", log.toString(), "../app.conf").directory(bin.resolve("ext").toFile())));
        show(() -> tree(top));
        try (var entries = (SecureDirectoryStream<Path>) Files.newDirectoryStream(top.resolve("lib"))) {
            show(() -> entries.newByteChannel(Path.of("part.jar"), Set.of()).size());
        }
        Files.delete(log);
        show(() -> Files.getFileStore(self).getTotalSpace() > 0);
        try (var jrt = FileSystems.newFileSystem(URI.create("jrt:/"), Map.of("java.home", System.getProperty("java.home")))) {
            show(() -> Files.size(jrt.getPath("/modules/java.base/java/lang/Object.class")));
        }
    }

    /** Run from the folder {@code classes}, which also has {@code notes/a} and {@code notes/b}. */
    static void folder() throws Exception {
        Path self = source(Main.class), a = self.resolve("notes/a"), b = self.resolve("notes/b");
        show(() -> List.of(self, System.getProperty("java.class.path"), Main.class.getResource("notes/a"), tree(self)));
        show(() -> Files.readString(Files.writeString(a, "+", StandardOpenOption.APPEND)));
        show(() -> Files.deleteIfExists(b) + " " + Files.exists(b) + " " + tree(self));
    }

    static void parent() throws Exception {
        String path = System.getProperty("java.class.path"), lib = source(Class.forName("Part")).getParent() + "/*";
        show(() -> new File(JAVA).canExecute());
        var direct = new ProcessBuilder(JAVA, "-Dp=1", "-Xmx64m", "-cp", path, "Main", "a b");
        direct.environment().clear();
        direct.environment().put("KEPT", "kept");
        show(() -> run(direct));
        show(() -> run(new ProcessBuilder("/bin/sh", "-c", "cd / && '" + JAVA + "' -jar " + path + " shell")));
        show(() -> run(new ProcessBuilder("/usr/bin/env", JAVA, "-cp", "../other:" + lib, "Other")));
        var script = new ProcessBuilder("/bin/sh", "-c", "\"$JAVA_HOME/bin/java\" --full-version");
        script.environment().put("JAVA_HOME", System.getProperty("java.home"));
        show(() -> run(script));
        show(() -> run(new ProcessBuilder(ProcessHandle.current().info().command().get(), "-cp", path, "--full-version")));
        show(() -> run(new ProcessBuilder(JAVA.replaceAll("java$", "jar"), "-J-Xmx64m", "tf", path)));
    }
}
