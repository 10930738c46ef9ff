// stress: speculate deoptimize few-registers

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** A counted loop lets other threads stop the world, and goes on correctly after its arrays or its frame have moved. */
public class StripMining {
    static volatile boolean started, stopped;

    public static void main(String[] args) throws Exception {
        Thread collector = Thread.ofPlatform().daemon().start(StripMining::collectUntilStopped);
        for (int round = 0; round < 300; round++) kernels(200);
        // Around the ends of the strips, for scalars and for vectors.
        for (int length : new int[] {4095, 4096, 4097, 8195, 32_768, 32_771, 65_536, 131_072, 131_105, 300_001}) {
            System.out.println(length + ": " + kernels(length));
        }
        stopped = true;
        collector.join();

        invalidation();
        interrupts("a chain of products", StripMining::products);
        interrupts("sines", StripMining::sines);
    }

    static void collectUntilStopped() {
        try {
            for (; !stopped; Thread.sleep(3)) System.gc();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static long kernels(int length) {
        int[] a = new int[length], b = new int[length];
        byte[] bytes = new byte[length];
        Object[] objects = new Object[length];
        count(a);
        add(a, b, 0);
        // Each iteration reads what an earlier one stored, within one vector and further away.
        add(b, b, 3);
        add(b, b, 100);
        add(a, a, Math.min(32_768, length / 2));
        shiftUp(a);
        increment(bytes, (byte) length);
        fill(objects, new int[] {length});
        long hash = 31L * sum(a) + sum(b) + Arrays.hashCode(bytes) + ((int[]) objects[length - 1])[0];
        try {
            beyond(b);
        } catch (ArrayIndexOutOfBoundsException e) {
            hash += sum(b);
        }
        return hash;
    }

    static void count(int[] a) {
        for (int i = 0; i < a.length; i++) a[i] = i * i;
    }

    static void add(int[] from, int[] to, int distance) {
        for (int i = 0; i < to.length - distance; i++) to[i + distance] += from[i];
    }

    static void shiftUp(int[] a) {
        for (int i = a.length - 1; i > 0; i--) a[i] = a[i - 1] + 1;
    }

    static void increment(byte[] a, byte step) {
        for (int i = 0; i < a.length; i++) a[i] += step;
    }

    static void fill(Object[] a, Object value) {
        for (int i = 0; i < a.length; i++) a[i] = value;
    }

    static int sum(int[] a) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) sum += a[i];
        return sum;
    }

    static void beyond(int[] a) {
        for (int i = 0; i <= a.length; i++) a[i] ^= 5;
    }

    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle STEP = SITE.dynamicInvoker();

    static long slow;

    /** Returns 0 if the loop ended early, and its sum of odd numbers still agrees with the counter. */
    static long untilChanged(int limit) throws Throwable {
        long squares = 0, x = 1;
        int i = 0;
        for (; i < limit && (int) STEP.invokeExact() == 1; i++) {
            squares += 2L * i + 1;
            x = (x * x + i) % 1_000_000_007;
        }
        slow = x;
        return squares - (long) i * i + (i == Integer.MAX_VALUE ? -1 : 0);
    }

    /** The call site is a constant in the compiled loop, so only a deoptimization at a poll ends that early. */
    static void invalidation() throws InterruptedException {
        Thread thread = Thread.ofPlatform().start(() -> {
            try {
                for (int i = 0; i < 3000; i++) untilChanged(100);
                started = true;
                System.out.println("a changed call site: " + untilChanged(Integer.MAX_VALUE));
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        });
        while (!started) Thread.sleep(1);
        Thread.sleep(5);
        SITE.setTarget(MethodHandles.constant(int.class, 0));
        MutableCallSite.syncAll(new MutableCallSite[] {SITE});
        thread.join();
    }

    static int products(int limit) {
        long x = 1;
        for (int i = 0; i < limit; i++) x = (x * x + i) * (x | 3) % 1_000_000_007;
        return (int) x;
    }

    static int sines(int limit) {
        double sum = 0;
        for (int i = 0; i < limit; i++) sum += Math.sin(i);
        return (int) sum;
    }

    /** The loop runs for many seconds. The collection must end while it is still under way, and so must the program. */
    static void interrupts(String name, IntUnaryOperator loop) throws InterruptedException {
        started = false;
        Thread thread = Thread.ofPlatform().daemon().start(() -> {
            for (int i = 0; i < 3000; i++) loop.applyAsInt(100);
            started = true;
            loop.applyAsInt(Integer.MAX_VALUE);
        });
        while (!started) Thread.sleep(1);
        Thread.sleep(50);
        System.gc();
        Thread.sleep(50);
        System.out.println(name + " still running: " + thread.isAlive());
    }
}
