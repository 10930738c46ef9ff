import java.io.*;
import java.lang.foreign.Arena;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import org.graalvm.nativeimage.*;
import org.graalvm.nativeimage.c.function.*;
import org.graalvm.nativeimage.c.function.CEntryPoint.*;
import org.graalvm.nativeimage.c.type.*;
import org.graalvm.word.*;

/** The library that `host.c` and `Outer.java` load. */
public class Tenant {
    static long count;
    static final List<Object> KEPT = new ArrayList<>();
    static Object nothing;

    public static void main(String[] arguments) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        System.out.println("main " + List.of(arguments) + " " + ImageInfo.isSharedLibrary() + " " + ImageInfo.isExecutable());
    }

    static String describe(int number) {
        return System.getProperty("colour") + " " + number + " " + ++count;
    }

    @CEntryPoint(name = "next") static synchronized long next(IsolateThread thread) { return ++count; }
    @CEntryPoint(name = "next_in") static synchronized long nextIn(Isolate isolate) { return ++count; }
    @CEntryPoint(name = "hidden", publishAs = Publish.NotPublished) static void hidden(IsolateThread thread) {}
    @CEntryPoint(name = "excluded", include = NotIncludedAutomatically.class) static void excluded(IsolateThread thread) {}
    @CEntryPoint(name = "make", builtin = Builtin.CREATE_ISOLATE) static native IsolateThread make();
    @CEntryPoint(name = "isolate_of", builtin = Builtin.GET_ISOLATE) static native Isolate isolateOf(IsolateThread thread);
    @CEntryPoint(name = "thread_in", builtin = Builtin.GET_CURRENT_THREAD) static native IsolateThread threadIn(Isolate it);
    @CEntryPoint(name = "join_to", builtin = Builtin.ATTACH_THREAD) static native IsolateThread joinTo(Isolate isolate);
    @CEntryPoint(name = "part", builtin = Builtin.DETACH_THREAD) static native int part(IsolateThread thread);
    @CEntryPoint(name = "finish", builtin = Builtin.TEAR_DOWN_ISOLATE) static native int finish(IsolateThread thread);

    @CEntryPoint(name = "Java_Outer_create", builtin = Builtin.CREATE_ISOLATE) static native long create();

    @CEntryPoint(name = "Java_Outer_nulls")
    static int nullsForJava(Pointer jni, Pointer type, @IsolateThreadContext long thread, int rounds) {
        return countNulls(rounds);
    }

    @CEntryPoint(name = "mix")
    private static double mix(byte b, short s, char c, int i, long l, float f, double d, boolean z, int more,
            IsolateThread thread, double d2, double d3, double d4, double d5, double d6, double d7, double d8, float last) {
        return d + b + s + c + i + l + f + (z ? 1000 : 0) + more + d2 + d3 + d4 + d5 + d6 + d7 + d8 + last;
    }

    @CEntryPoint(name = "greet")
    static CCharPointer greet(IsolateThread thread, @CConst CCharPointer name) {
        String text = "Hello, " + CTypeConversion.toJavaString(name) + " in " + System.getProperty("colour");
        UnsignedWord size = CTypeConversion.toCString(text, WordFactory.nullPointer(), WordFactory.zero()).add(1);
        CCharPointer copy = UnmanagedMemory.malloc(size);
        CTypeConversion.toCString(text, copy, size);
        return copy;
    }

    static final class Code implements ExceptionHandler {
        private static int handle(Throwable thrown) { return thrown instanceof ArithmeticException ? -1 : -2; }
    }

    @CEntryPoint(name = "divide", exceptionHandler = Code.class)
    static int divide(IsolateThread thread, int left, int right) { return left / right; }

    @CEntryPoint(name = "recurse", exceptionHandler = Code.class)
    static int recurse(IsolateThread thread) { return deeper(); }

    static int deeper() { return deeper() + 1; }

    @CEntryPoint(name = "throws") static int fail(IsolateThread thread) { throw new IllegalStateException("uncaught"); }

    @CEntryPoint(name = "fill")
    static int fill(IsolateThread thread) {
        for (var blocks = new ArrayList<long[]>(); ; ) blocks.add(new long[1000]);
    }

    static int countNulls(int rounds) {
        int caught = 0;
        for (int round = 0; round < rounds; round++) {
            try {
                count += (round % 1000 == 0 ? (int[]) nothing : new int[1]).length;
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        return caught;
    }

    @CEntryPoint(name = "nulls") static int nulls(IsolateThread thread, int rounds) { return countNulls(rounds); }

    /** Loads a class that the build has not seen, and works until the JIT has compiled something. */
    @CEntryPoint(name = "plug_in")
    static long plugIn(IsolateThread thread, CCharPointer folder) throws Exception {
        URL[] urls = {Path.of(CTypeConversion.toJavaString(folder)).toUri().toURL()};
        var work = (LongSupplier) new URLClassLoader(urls).loadClass("PlugIn").getConstructor().newInstance();
        while (!Files.readString(Path.of("/proc/self/maps")).contains(" r-xs ")) work.getAsLong();
        System.gc();
        return work.getAsLong();
    }

    interface Callback extends CFunctionPointer {
        @InvokeCFunctionPointer long call(IsolateThread thread, int depth);
    }

    @CEntryPoint(name = "bounce")
    static long bounce(IsolateThread thread, Callback callback, int depth) {
        System.gc();
        return thread.equal(CurrentIsolate.getCurrentThread()) ? ++count + callback.call(thread, depth) : -1000;
    }

    /** Takes all that an isolate can get from its process, and gives nothing back. */
    @CEntryPoint(name = "hoard")
    static void hoard(IsolateThread thread, CCharPointer file, boolean withThreads) throws Exception {
        Path path = Path.of(CTypeConversion.toJavaString(file));
        var channel = FileChannel.open(path);
        var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        var pipe = Pipe.open();
        ByteBuffer direct = ByteBuffer.allocateDirect(100_000);
        KEPT.addAll(List.of(new FileInputStream(path.toFile()), channel.map(FileChannel.MapMode.READ_ONLY, 0, 1), server,
                pipe, direct, Arena.ofShared().allocate(100_000), Selector.open(), new java.util.zip.Deflater(),
                Files.newDirectoryStream(Path.of("/")), Tenant.class.getResourceAsStream("Tenant.class")));
        if (withThreads) {
            var started = new CountDownLatch(4);
            List<Callable<?>> jobs = List.of(server::accept, () -> pipe.source().read(direct), () -> {
                while (true) count++;
            }, () -> {
                try { Thread.sleep(Long.MAX_VALUE); } finally { System.out.println("finally"); }
                return null;
            });
            for (var job : jobs) Executors.newCachedThreadPool().submit(() -> { started.countDown(); return job.call(); });
            started.await();
        }
    }

    /** Does what would change the process of an executable. */
    @CEntryPoint(name = "misbehave")
    static int misbehave(IsolateThread thread, CCharPointer file) throws Exception {
        int caught = 0;
        var pipe = Pipe.open();
        pipe.source().close();
        try { pipe.sink().write(ByteBuffer.allocate(1)); } catch (IOException expected) { caught++; }
        try (var out = new RandomAccessFile(CTypeConversion.toJavaString(file), "rw")) {
            var mapped = out.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            out.setLength(0);
            try {
                mapped.get(new byte[1 << 16]);
                System.getProperty("the error comes at a call");
            } catch (InternalError expected) { caught++; }
        }
        System.out.close();
        return caught + new ProcessBuilder("/bin/sh", "-c", "exit 10").start().waitFor();
    }
}
