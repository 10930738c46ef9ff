// stress: speculate

import java.lang.invoke.CallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.SwitchPoint;
import java.lang.invoke.VarHandle;
import java.lang.invoke.VolatileCallSite;
import java.util.Arrays;
import java.util.Optional;
import java.util.Stack;

/** Work that optimized code leaves out or does in another way, and the moments at which a program could notice. */
public class Shortcuts {
    static final int WARM = 12_000;

    interface Step {
        long run(int n) throws Throwable;
    }

    public static void main(String[] args) throws Throwable {
        report("boxes", Shortcuts::boxes);
        report("optionals", Shortcuts::optionals);
        report("elided locks", Shortcuts::elidedLocks);
        report("nested locks", Shortcuts::nestedLocks);
        report("ignored exceptions", Shortcuts::ignoredExceptions);
        report("call sites", Shortcuts::callSites);
        report("overlaps", Shortcuts::overlaps);
        report("short copies", Shortcuts::shortCopies);
        report("static handles", Shortcuts::staticHandles);
        report("conversions", Shortcuts::conversions);
        report("mismatches", Shortcuts::mismatches);
        report("matrices", Shortcuts::matrices);
    }

    static void report(String name, Step step) throws Throwable {
        long digest = 0;
        for (int n = 0; n < WARM + 500; n++) digest = 31 * digest + step.run(n);
        System.out.println(name + " " + digest);
    }

    /** A box keeps its identity: a small one is the cached one, and a large one is only itself. */
    static long boxes(int n) {
        Long sum = 0L;
        for (int i = 0; i < n % 23; i++) sum += i;
        Long alias = sum;
        if (n >= WARM) return (alias == sum ? 1 : 0) + (sum == Long.valueOf(sum.longValue()) ? 2 : 0);
        return sum;
    }

    static long optionals(int n) {
        Optional<Integer> found = Optional.of(n).filter(it -> it % 3 != 0).map(it -> it % 500);
        return n >= WARM && found == Optional.<Integer>empty() ? -1 : found.orElse(7);
    }

    static long elidedLocks(int n) {
        var stack = new Stack<Integer>();
        long held = 0;
        synchronized (stack) {
            for (int i = 0; i < 14; i++) stack.push(i + n);
            synchronized (stack) {
                if (n >= WARM) held += Thread.holdsLock(stack) ? 1 : 0;
            }
            if (n >= WARM) held += Thread.holdsLock(stack) ? 2 : 0;
        }
        if (n >= WARM) held += Thread.holdsLock(stack) ? 4 : 0;
        return held + 8L * stack.pop();
    }

    static final Object OUTER = new Object(), INNER = new Object();

    static long nestedLocks(int n) {
        synchronized (OUTER) {
            synchronized (INNER) {
                synchronized (OUTER) {
                    n++;
                }
            }
            return Thread.holdsLock(OUTER) && !Thread.holdsLock(INNER) ? n : -n;
        }
    }

    static final int[] FEW = {3, 0, 5};
    static final Object[] MIXED = {"text", null, 4};

    static int quotient(int n) {
        return 60 / FEW[n % 4] + ((String) MIXED[n % 5 % 3]).length();
    }

    static long ignoredExceptions(int n) {
        try {
            try {
                return quotient(n);
            } catch (ArithmeticException | IllegalStateException ignored) {
                return -1;
            } catch (ClassCastException seen) {
                return seen.getClass().getName().length();
            } catch (NullPointerException ignored) {
                return -2;
            }
        } catch (RuntimeException ignored) {
            return -3;
        }
    }

    static final CallSite MUTABLE = new MutableCallSite(adding(1)), VOLATILE = new VolatileCallSite(adding(2));
    static final SwitchPoint POINT = new SwitchPoint();
    static final MethodHandle FIRST = MUTABLE.dynamicInvoker(), SECOND = VOLATILE.dynamicInvoker();
    static final MethodHandle SWITCHED = POINT.guardWithTest(adding(3), adding(4));
    static final MethodHandle GUARDED = MethodHandles.guardWithTest(own("isEarly", boolean.class), adding(5), adding(6));

    static MethodHandle own(String name, Class<?> result, Class<?>... others) {
        try {
            return MethodHandles.lookup().findStatic(Shortcuts.class, name, MethodType.methodType(result, int.class, others));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static MethodHandle adding(int amount) {
        return MethodHandles.insertArguments(own("sum", int.class, int.class), 1, amount);
    }

    static int sum(int a, int b) {
        return a + b;
    }

    static boolean isEarly(int n) {
        return n < WARM + 100;
    }

    static long callSites(int n) throws Throwable {
        if (n > WARM / 2 && n % 300 == 0) (n % 600 == 0 ? MUTABLE : VOLATILE).setTarget(adding(n));
        if (n == WARM) SwitchPoint.invalidateAll(new SwitchPoint[] {POINT});
        return throughSites(n);
    }

    static long throughSites(int n) throws Throwable {
        return (int) FIRST.invokeExact(n) * 7L + (int) SECOND.invokeExact(n) + (int) SWITCHED.invokeExact(n) * (int) GUARDED.invokeExact(n);
    }

    /** Every alignment, count and distance between what a loop reads and what it writes. */
    static long overlaps(int n) {
        byte[] bytes = new byte[160];
        long[] longs = new long[160];
        for (int i = 0; i < bytes.length; i++) longs[i] = bytes[i] = (byte) (i * 7 + n);
        int to = n % 41, from = n / 41 % 43, count = 70 + n % 47;
        for (int i = 0; i < count; i++) bytes[to + i] = (byte) (bytes[from + i] - 3);
        for (int i = 0; i < count; i++) longs[to + i] += -longs[from + i];
        return Arrays.hashCode(bytes) + 31L * Arrays.hashCode(longs);
    }

    static final boolean[] FLAGS = new boolean[4];

    static long shortCopies(int n) {
        boolean before = FLAGS[1];
        FLAGS[0] = n % 3 == 0;
        System.arraycopy(FLAGS, 0, FLAGS, 1, 3);
        return (before ? 1 : 0) + (FLAGS[1] ? 2 : 0) + (FLAGS[3] ? 4 : 0);
    }

    static int counter;
    static final VarHandle COUNTER;

    static {
        try {
            COUNTER = MethodHandles.lookup().findStaticVarHandle(Shortcuts.class, "counter", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long staticHandles(int n) {
        counter = 1;
        COUNTER.set(n);
        return counter;
    }

    static final float[] ODD = {0f, -0f, 1.5f, -2.5f, 3e9f, -3e9f, Float.NaN, Float.NEGATIVE_INFINITY, 2147483520f};

    static long conversions(int n) {
        float[] floats = new float[40];
        int[] ints = new int[40];
        for (int i = 0; i < floats.length; i++) floats[i] = ODD[(i + n) % ODD.length];
        for (int i = 0; i < floats.length; i++) ints[i] = (int) -floats[i];
        for (int i = 0; i < floats.length; i++) floats[i] = Math.abs(floats[i]) + ints[i] / 4f;
        float a = ODD[n % ODD.length], b = ODD[n / ODD.length % ODD.length];
        double[] extremes = {Math.min(a, b), Math.max(a, b), Math.min((double) a, b), Math.max((double) a, b), Math.fma(a, b, a), a % b};
        return Arrays.hashCode(ints) + 31L * Arrays.hashCode(floats) + 961L * Arrays.hashCode(extremes);
    }

    static long mismatches(int n) {
        int length = n % 311, at = n % 317;
        byte[][] bytes = new byte[2][length];
        char[][] chars = new char[2][length];
        double[][] doubles = new double[2][length];
        if (at < length) doubles[0][at] = chars[1][at] = (char) ((bytes[0][at] = 1) << 8);
        if (at + 1 < length) doubles[0][at + 1] = doubles[1][at + 1] = Double.NaN;
        return Arrays.mismatch(bytes[0], bytes[1]) + 400L * Arrays.mismatch(chars[0], chars[1]) + 160_000L * Arrays.mismatch(doubles[0], doubles[1]);
    }

    static long matrices(int n) {
        try {
            String[][] cells = new String[n % 7 - 1][n % 5 - 1];
            return cells.length == 0 ? 0 : cells.length * 10L + cells[cells.length - 1].length + (cells[0] == cells[cells.length - 1] ? 100 : 0);
        } catch (NegativeArraySizeException e) {
            return e.getMessage().hashCode();
        }
    }
}
