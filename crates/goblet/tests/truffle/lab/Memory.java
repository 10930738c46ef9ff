package lab;

import static lab.Lab.count;
import static lab.Lab.equal;
import static lab.Lab.events;
import static lab.Lab.expect;
import static lab.Lab.graph;
import static lab.Lab.warm;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.function.Function;
import sun.misc.Unsafe;

/** Compiled guest code that meets a collection or another thread, or reaches the same memory in two ways. */
@SuppressWarnings("removal")
final class Memory {
    private static final Unsafe UNSAFE;
    private static final Object STATICS;
    private static final long TOTAL;
    private static final long LOW;
    static long total;

    static {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            UNSAFE = (Unsafe) field.get(null);
            STATICS = UNSAFE.staticFieldBase(Memory.class.getDeclaredField("total"));
            TOTAL = UNSAFE.staticFieldOffset(Memory.class.getDeclaredField("total"));
            LOW = Math.min(UNSAFE.objectFieldOffset(Halves.class.getDeclaredField("one")),
                    UNSAFE.objectFieldOffset(Halves.class.getDeclaredField("other")));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private Memory() {}

    /** The function gives the same once it is compiled, and stays compiled. */
    private static void gives(Object expected, Object argument, Function<Object, Object> body) {
        int before = events("done").size();
        warm(Lab.guest("body", arguments -> body.apply(arguments[0])), expected, argument);
        equal(before + 1, events("done").size());
    }

    @TruffleBoundary
    private static String show(Object... values) {
        return Arrays.deepToString(values);
    }

    @TruffleBoundary
    private static void collect() {
        System.gc();
    }

    /** The verifier refuses the copy's address if the original is allocated after it was taken. */
    public static void aVirtualArrayIsCopied() {
        gives("[[7, 0, 0, 0, 0, 0, 0, 0, -1], [7, 0, 0, 0, 0, 0, 0, 0, 0]]", 7, argument -> {
            long[] original = new long[9];
            original[0] = (int) argument;
            original[8] = -1;
            int[] ints = new int[9];
            int[] copy = new int[9];
            ints[1] = (int) argument;
            System.arraycopy(ints, 1, copy, 0, (int) argument);
            return show(original.clone(), copy);
        });
    }

    static final class Holder implements Cloneable {
        Object content;
        int number;

        Holder copy() {
            try {
                return (Holder) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    @TruffleBoundary
    private static Object fresh() {
        return new int[] {42};
    }

    public static void aVirtualCloneKeepsItsReferencesThroughACollection() {
        gives("[[42], 3]", 3, argument -> {
            Holder original = new Holder();
            original.content = fresh();
            original.number = (int) argument;
            Holder copy = original.copy();
            collect();
            return show(copy.content, copy.number);
        });
    }

    public static void aFenceOnAVirtualObjectKeepsItsContents() {
        gives(0, "content", argument -> {
            Holder holder = new Holder();
            holder.content = argument;
            Reference.reachabilityFence(holder);
            return 0;
        });
        expect(graph("body"), 0, Graphs.ALLOCATIONS);
        expect(graph("body"), 1, "keep_alive");
    }

    public static void booleansThatAreFilledOrCopiedAreReadAgain() {
        boolean[] flags = new boolean[3];
        gives("[true, false]", 0, argument -> {
            flags[0] = false;
            Arrays.fill(flags, true);
            boolean filled = flags[0];
            flags[1] = false;
            System.arraycopy(flags, 1, flags, 0, 2);
            return show(filled, flags[0]);
        });
    }

    static final class Halves {
        long padding;
        int one;
        int other;
    }

    public static void unsafeReachesStaticsAndSeveralFieldsAtOnce() {
        gives("[5, 6]", 5L, argument -> {
            total = 1;
            UNSAFE.putLong(STATICS, TOTAL, (long) argument);
            long stored = total;
            total = stored + 1;
            return show(stored, UNSAFE.getLong(STATICS, TOTAL));
        });
        gives(-2, new Halves(), argument -> {
            Halves halves = (Halves) argument;
            halves.one = halves.other = 0;
            UNSAFE.putLong(halves, LOW, -1);
            return halves.one + halves.other;
        });
    }
}
