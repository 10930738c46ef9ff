import java.io.InputStream;
import java.lang.reflect.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.util.*;

/** Exercises JNI with the library in `natives.c`, which it unpacks from its class path as real libraries do. */
public class Natives {
    static class Base {
        String name() { return "base"; }
    }

    static class Sample extends Base {
        static long counter = 40;
        boolean z; byte b; char c; short s; int i; long j; float f; double d; Object l;

        Sample(int i, float f) { this.i = i; this.f = f; }

        @Override String name() { return "sample"; }

        static float scale(float x, int by) { return x * by; }

        String many(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l) {
            System.gc();
            return List.of(z, b, c, s, i, j, f, d, l).toString();
        }

        @Override public String toString() { return many(z, b, c, s, i, j, f, d, l); }
    }

    static native double sum(byte a, short b, char c, int d, long e, float f, double g, int h, float i, long j);
    static native byte narrow(int value);
    static native int over_loaded(int value);
    static native int over_loaded(String[] values);
    static native String registered();
    static native void missing();
    synchronized native boolean holdsOwnLock();
    static native Object fields();
    static native String[] calls(Sample sample);
    static native String strings(String text);
    static native void arrays(int[] numbers, double[] reals);
    static native void shiftLongArray(int[] numbers);
    static native void fail(int how);
    static native Throwable caught();
    static native String references();
    static native Object[] reflect(Method method, Field field);
    static native ByteBuffer buffer(ByteBuffer direct);
    static native Class<?> define(byte[] bytes, ClassLoader loader);
    static native void onThread(Runnable task);

    static void show(Runnable step) {
        try {
            step.run();
        } catch (Throwable e) {
            System.out.println(e.getClass().getName() + (e instanceof LinkageError ? "" : ": " + e.getMessage()));
        }
    }

    static byte[] resource(String name) throws Exception {
        try (InputStream in = Natives.class.getResourceAsStream(name)) { return in.readAllBytes(); }
    }

    public static void main(String[] args) throws Exception {
        // The name is that of one of the JDK's libraries, which must not get in the way.
        Path library = Files.write(Files.createTempDirectory("natives").resolve("libzip.so"), resource("libnatives.so"));
        System.load(library.toString());
        Files.delete(library);
        Files.delete(library.getParent());

        System.out.println(sum((byte) -1, (short) -20, '\uffff', 4000, 1L << 33, 0.5f, 0.25, -7, 0.125f, 9) + " " + narrow(0x1ff));
        System.out.println(over_loaded(1) + " " + over_loaded(new String[5]) + " " + registered() + " " + new Natives().holdsOwnLock());
        show(Natives::missing);
        System.out.println(fields() + " " + Sample.counter);
        System.out.println(String.join("\n", calls(new Sample(1, 2))));
        System.out.println(strings("a\0\u00e9\ud83d\ude00").chars().mapToObj(Integer::toHexString).toList());
        int[] numbers = {1, 2, 3, 4};
        double[] reals = {0.5, 1.5};
        arrays(numbers, reals);
        System.out.println(Arrays.toString(numbers) + Arrays.toString(reals));
        int[] many = new int[200_003];
        Arrays.setAll(many, index -> index);
        shiftLongArray(many);
        System.out.println(Arrays.hashCode(many));
        for (int how = 0; how < 8; how++) {
            int chosen = how;
            show(() -> fail(chosen));
        }
        System.out.println(caught().getClass() + " " + references());
        System.out.println(Arrays.toString(reflect(Sample.class.getDeclaredMethod("name"), Sample.class.getDeclaredField("d"))));
        System.out.println(buffer(ByteBuffer.allocateDirect(9).put(4, (byte) 77)).get(0));
        ClassLoader loader = new ClassLoader() {};
        System.out.println(define(resource("Natives$Base.class"), loader).getClassLoader() == loader);
        onThread(() -> System.out.println(Thread.currentThread().getName() + " " + Thread.currentThread().getThreadGroup().getName()));
    }
}
