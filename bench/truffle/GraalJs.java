import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.Value;
import org.graalvm.polyglot.io.IOAccess;
import org.graalvm.polyglot.proxy.ProxyExecutable;
import org.graalvm.polyglot.proxy.ProxyObject;

/**
 * Runs `js/harness.mjs` on GraalJS, as `js/node.mjs` does on Node.js. Each workload gets a new context and engine.
 *
 * <p>A system property such as `-Dengine.TraceCompilation=true` sets the option of that name.
 */
public final class GraalJs {
    private GraalJs() {}

    public static void main(String[] args) throws IOException {
        if (args.length != 3 && args.length != 5) {
            System.err.println("usage: GraalJs harness.mjs PACKAGES (all | NAME[,NAME...]) [WARM_MS MEASURE_MS]");
            System.exit(2);
        }
        Source harness = Source.newBuilder("js", new File(args[0])).build();
        ProxyObject host = ProxyObject.fromMap(Map.of(
                "read", (ProxyExecutable) path -> read(Path.of(args[1], path[0].asString())),
                "clockMicros", (ProxyExecutable) _ -> System.nanoTime() / 1e3,
                "cpuMicros", (ProxyExecutable) _ ->
                        ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e3));
        Object[] durations = Arrays.stream(args).skip(3).map(Integer::valueOf).toArray();

        String[] names = args[2].equals("all")
                ? with(harness, exports -> exports.getMember("names").as(String[].class))
                : args[2].split(",");
        for (String name : names) {
            Object[] arguments = Stream.concat(Stream.of(host, name), Arrays.stream(durations)).toArray();
            String line = with(harness, exports -> exports.invokeMember("report", arguments).asString());
            System.out.println(line);
        }
    }

    private static String read(Path file) {
        try {
            return Files.exists(file) ? Files.readString(file) : "";
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static <T> T with(Source module, Function<Value, T> action) {
        Context.Builder builder = Context.newBuilder("js")
                .allowIO(IOAccess.ALL)
                .allowExperimentalOptions(true)
                .option("js.esm-eval-returns-exports", "true");
        for (String property : System.getProperties().stringPropertyNames()) {
            if (property.startsWith("engine.")) {
                builder.option(property, System.getProperty(property));
            }
        }
        try (Context context = builder.build()) {
            return action.apply(context.eval(module));
        }
    }
}
