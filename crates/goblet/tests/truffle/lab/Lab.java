package lab;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.Truffle;
import com.oracle.truffle.api.TruffleLanguage;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RootNode;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import org.graalvm.polyglot.Context;

/** Runs each public static method of the test classes in a context of its own, and keeps what its engine logs. */
public final class Lab {
    static final int HOT = 20;
    private static final List<String> LOG = new CopyOnWriteArrayList<>();
    static Context context;

    private Lab() {}

    @TruffleLanguage.Registration(id = "lab", name = "Lab")
    public static final class Language extends TruffleLanguage<Object> {
        static final LanguageReference<Language> CURRENT = LanguageReference.create(Language.class);
        static final ContextReference<Object> ENV = ContextReference.create(Language.class);

        @Override
        protected Object createContext(Env env) {
            return env;
        }

        @Override
        protected boolean isThreadAccessAllowed(Thread thread, boolean isSingleThreaded) {
            return true;
        }
    }

    abstract static class Expression extends Node {
        abstract Object execute(VirtualFrame frame);
    }

    public static void main(String[] only) throws ReflectiveOperationException {
        equal("goblet", Truffle.getRuntime().getName());
        for (Class<?> tests : List.of(Graphs.class, Loops.class, Calls.class, Bytecodes.class, Memory.class,
                Profiles.class, Limits.class)) {
            for (Method test : Arrays.stream(tests.getDeclaredMethods()).sorted(Comparator.comparing(Method::getName)).toList()) {
                if (Modifier.isPublic(test.getModifiers()) && (only.length == 0 || test.getName().equals(only[0]))) {
                    start();
                    test.invoke(null);
                    stop();
                    System.out.println(test.getName());
                }
            }
        }
    }

    /** Takes more options, as names and values. */
    static void start(String... options) {
        stop();
        Context.Builder builder = Context.newBuilder("lab").logHandler(new Handler() {
            @Override
            public void publish(LogRecord record) {
                LOG.add(record.getMessage());
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        });
        builder.option("engine.TraceCompilation", "true").option("engine.DumpGraph", "~nothing");
        builder.option("engine.BackgroundCompilation", "false").option("engine.CompilationFailureAction", "Throw");
        builder.option("engine.SingleTierCompilationThreshold", "" + HOT / 2).option("engine.OSRCompilationThreshold",
                "1000");
        for (int index = 0; index < options.length; index += 2) {
            builder.option("engine." + options[index], options[index + 1]);
        }
        LOG.clear();
        context = builder.build();
        context.initialize("lab");
        context.enter();
    }

    static void stop() {
        if (context != null) {
            context.leave();
            context.close(true);
            context = null;
        }
    }

    static CallTarget function(String name, Expression body) {
        return function(name, new FrameDescriptor(), body);
    }

    static CallTarget function(String name, FrameDescriptor slots, Expression body) {
        return new Function(name, slots, body).getCallTarget();
    }

    /** A function of its arguments alone. */
    static CallTarget guest(String name, java.util.function.Function<Object[], Object> body) {
        return function(name, new Expression() {
            @Override
            Object execute(VirtualFrame frame) {
                return body.apply(frame.getArguments());
            }
        });
    }

    private static final class Function extends RootNode {
        private final String name;
        @Child private Expression body;

        Function(String name, FrameDescriptor slots, Expression body) {
            super(Language.CURRENT.get(null), slots);
            this.name = name;
            this.body = body;
        }

        @Override
        public Object execute(VirtualFrame frame) {
            return body.execute(frame);
        }

        @Override
        public boolean isCloningAllowed() {
            return true;
        }

        @Override
        public String toString() {
            return name;
        }
    }

    /** Calls the function until it is compiled, and checks each result. */
    static void warm(CallTarget function, Object expected, Object... arguments) {
        for (int call = 0; call < HOT; call++) {
            equal(expected, function.call(arguments));
        }
    }

    /** The lines of the trace that start with {@code opt} and this event. */
    static List<String> events(String event) {
        return LOG.stream().filter(line -> line.startsWith("opt " + event)).toList();
    }

    /** The latest graph of a unit, without the positions. */
    static String graph(String name) {
        return LOG.stream().filter(text -> text.startsWith("graph of " + name
                + "\n")).toList().getLast().replaceAll(" @.*", "");
    }

    /** How many nodes or exits of a graph have this operation. */
    static long count(String graph, String operation) {
        return graph.lines().filter(line -> line.matches("  (.* = )?(" + operation + ")( .*)?")).count();
    }

    static void expect(String graph, int count, String operation) {
        check(count(graph, operation) == count, count + " of " + operation + " in " + graph);
    }

    static void equal(Object expected, Object actual) {
        check(Objects.equals(expected, actual), expected + ", not " + actual);
    }

    static void check(boolean holds, String expected) {
        if (!holds) {
            throw new AssertionError("expected " + expected + "\n" + String.join("\n", events("")));
        }
    }
}
