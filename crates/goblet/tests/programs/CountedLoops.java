// java: -XX:TieredStopAtLevel=1
// stress: speculate few-registers deoptimize

import java.util.Arrays;
import java.util.Objects;
import java.util.function.LongSupplier;

/** Loops that are hoisted from, split, vectorized or skipped: first on long tame runs, then at the limits. */
public class CountedLoops {
    static final int MIN = Integer.MIN_VALUE, MAX = Integer.MAX_VALUE, SIZE = 200;
    static final int[] EDGES = {
        MIN, MIN + 1, -3, -1, 0, 1, 2, 7, 8, 9, 33, SIZE - 2, SIZE - 1, SIZE, SIZE + 1, MAX - 1, MAX
    };

    interface Kernel {
        long run(int[] a, int[] b, int from, int to);
    }

    static long upByThree(int[] a, int[] b, int from, int to) {
        int j = 0;
        for (int i = from; i <= to; i += 3) b[j++] = a[i] - j;
        return j;
    }

    static long reverse(int[] a, int[] b, int from, int to) {
        int i = from;
        for (; i != to; i++) b[to - 1 - i] = a[i] * 3;
        return i;
    }

    static long down(int[] a, int[] b, int from, int to) {
        int i = to - 1;
        for (; i >= from; i--) b[i] += a[i] ^ from;
        return i;
    }

    /** If the arrays are one, each iteration reads what the one before it has stored. */
    static long downReadingAbove(int[] a, int[] b, int from, int to) {
        for (int i = to - 2; i >= from; i--) b[i] = a[i + 1] + 1;
        return 0;
    }

    /** ... or what a later one will store. */
    static long downReadingBelow(int[] a, int[] b, int from, int to) {
        for (int i = to - 1; i > from + 40; i--) b[i] = a[i - 41] * 5;
        return 0;
    }

    static long sumDown(int[] a, int[] b, int from, int to) {
        int sum = 0, steps = MAX - 90;
        for (int i = to; --i >= from; steps += 7) sum += a[i];
        return sum * 31L + steps;
    }

    static long longCounter(int[] a, int[] b, int from, int to) {
        long i = from + (1L << 32);
        for (; i < to + (1L << 32); i++) b[(int) i] = a[(int) i] + 1;
        return i;
    }

    static long longAtItsLimit(int[] a, int[] b, int from, int to) {
        long sum = 0;
        for (long i = Long.MAX_VALUE - (to & 0xff); i > from; i += 2) sum = sum * 31 + i;
        return sum;
    }

    /** The `int` wraps, and only that ends the loop. */
    static long widened(int[] a, int[] b, int from, int to) {
        long sum = 0;
        for (int i = MAX - (to & 0xff); ; i++) {
            if (4L * i < from - (1L << 31)) return sum;
            sum = sum * 31 + Objects.checkIndex(8L * i, 1L << 40);
        }
    }

    static long onlyCounts(int[] a, int[] b, int from, int to) {
        long sum = from;
        for (int i = MAX - (to & 0xff); i > 0; i += 5) sum += 1L << 62 | 3;
        return sum;
    }

    static final class Scale {
        int factor = 3, calls;
    }

    static final Scale SCALE = new Scale();
    static int bias = 11;

    /** The invariants would throw, or read a field that is not there, if they ran before their tests. */
    static long guarded(int[] a, int[] b, int from, int to) {
        Object any = from < 2 ? SCALE : a;
        Scale maybe = to == 9 ? null : SCALE;
        long sum = 0;
        for (int i = Math.max(from, 0); i < Math.min(to, SIZE); i++) {
            if (to != 33) sum += 1000 / (to - 33);
            if (any instanceof Scale scale) sum += scale.factor * bias;
            if (i > 8) sum += maybe.factor + b.length;
        }
        return sum;
    }

    /** The store comes before the first check, and changes a field that the loop reads by another name. */
    static long inOrder(int[] a, int[] b, int from, int to) {
        Scale first = SCALE, second = from == 1 ? SCALE : new Scale();
        long sum = 0;
        int i = 0;
        do {
            first.calls++;
            sum += b.length / (from - 2) + second.calls;
        } while (++i < (to & 0xff));
        return sum;
    }

    static long attempt(LongSupplier run) {
        try {
            return run.getAsLong();
        } catch (NullPointerException e) {
            return -1;
        } catch (RuntimeException e) {
            return (e.getClass().getName() + e.getMessage()).hashCode();
        }
    }

    static void check(String name, Kernel kernel) {
        int[] a = new int[SIZE], b = new int[SIZE];
        Arrays.setAll(a, i -> i * i);
        long hash = 0;
        for (int round = 0; round < 150; round++) hash = hash * 31 + kernel.run(a, b, round & 1, SIZE - 1 - round % 9);
        for (int from : EDGES) {
            for (int to : EDGES) {
                for (int[] other : new int[][] {b, a, to == 9 || from == to ? null : b}) {
                    hash = hash * 31 + attempt(() -> kernel.run(a, other, from, to)) + SCALE.calls;
                }
            }
            hash = hash * 31 + Arrays.hashCode(a) + Arrays.hashCode(b);
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        check("up by three", CountedLoops::upByThree);
        check("reverse", CountedLoops::reverse);
        check("down", CountedLoops::down);
        check("down, reading above", CountedLoops::downReadingAbove);
        check("down, reading below", CountedLoops::downReadingBelow);
        check("sum down", CountedLoops::sumDown);
        check("long counter", CountedLoops::longCounter);
        check("long at its limit", CountedLoops::longAtItsLimit);
        check("widened", CountedLoops::widened);
        check("only counts", CountedLoops::onlyCounts);
        check("guarded", CountedLoops::guarded);
        check("in order", CountedLoops::inOrder);
    }
}
