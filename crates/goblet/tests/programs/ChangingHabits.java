// stress: deoptimize
import java.util.function.IntSupplier;
import java.util.function.IntUnaryOperator;
import java.util.function.LongSupplier;

/** Code that does one thing until it is hot and then another, so that frames leave compiled code in every state. */
public class ChangingHabits {
    static final int WARM = 12_000;

    public static void main(String[] args) {
        report("values", ChangingHabits::values);
        report("receivers", ChangingHabits::receivers);
        report("monitors", ChangingHabits::monitors);
        report("objects", ChangingHabits::objects);
        report("handlers", ChangingHabits::handlers);
        report("late class", n -> n < WARM ? n : Late.VALUE + n);
        report("recursion", n -> descend(n, 6));
        time("nested loops", ChangingHabits::nestedLoops);
        time("locked loop", new ChangingHabits()::lockedLoop);
        System.out.println("trace " + trace());
    }

    static void report(String name, IntUnaryOperator habit) {
        long digest = 0;
        for (int n = 0; n < WARM + 500; n++) digest = 31 * digest + habit.applyAsInt(n);
        System.out.println(name + " " + digest);
    }

    static void time(String name, LongSupplier loop) {
        System.out.println(name + " " + loop.getAsLong());
    }

    /** Callers wait with values of each type on their stacks. */
    static int values(int n) {
        long wide = n * 0x1_0000_0001L;
        double real = n / 3.0;
        float small = n * 0.5f;
        String text = "constant";
        return (int) (wide * 3 + (real - (small + twist(wide, real, small, n))) + text.length() + (wide >>> 33));
    }

    static double twist(long wide, double real, float small, int n) {
        return real * (n < WARM ? -small : wide % 7 + innermost((byte) n));
    }

    static byte innermost(byte value) {
        return value == 17 ? (byte) 200 : value;
    }

    interface Shape { int area(); }
    record Square(int side) implements Shape { public int area() { return side * side; } }
    record Line(int length) implements Shape { public int area() { return 0; } }

    static int receivers(int n) {
        Shape shape = n < WARM / 2 || n % 3 == 0 ? new Square(n) : n < WARM || n % 3 == 1 ? new Line(n) : () -> -n;
        return n + shape.area() + (shape instanceof Square square ? square.side() : 1);
    }

    static final Object OUTER = new Object();

    static int monitors(int n) {
        Object local = new Object();
        int result;
        synchronized (OUTER) {
            synchronized (local) {
                result = locked(n, local);
            }
        }
        return Thread.holdsLock(OUTER) || Thread.holdsLock(ChangingHabits.class) ? -1 : result;
    }

    static synchronized int locked(int n, Object local) {
        return n < WARM ? n : Thread.holdsLock(local) && Thread.holdsLock(ChangingHabits.class) ? 1 : 2;
    }

    static final class Cell {
        Cell next;
        int value;
    }

    static Cell escaped;

    /** The objects exist only once the rare path is taken, and must then still be one cycle. */
    static int objects(int n) {
        Cell first = new Cell(), second = new Cell();
        first.next = second;
        second.next = first;
        first.value = n;
        if (n >= WARM) escaped = second;
        first.value++;
        return first.next.next.value + (escaped == null ? 0 : escaped.next.value);
    }

    static int handlers(int n) {
        int progress = 1;
        try {
            progress += n;
            progress += divide(n, n < WARM ? 1 : n % 2);
        } catch (ArithmeticException e) {
            progress = -progress;
        } finally {
            progress *= 3;
        }
        return progress;
    }

    static int divide(int a, int b) {
        if (b == 0) throw new ArithmeticException();
        return a / b;
    }

    static final class Late {
        static final int VALUE = Integer.parseInt("42");
    }

    /** Several frames of the same code are on the stack when it is dropped. */
    static int descend(int n, int depth) {
        if (depth == 0) return n < WARM ? 1 : 2;
        int below = descend(n, depth - 1);
        return below == 2 || below < 0 ? -depth - below * below : below + 2;
    }

    static long nestedLoops() {
        long sum = 0;
        double real = 1;
        int[] cells = new int[7];
        for (int outer = 0; outer < 300; outer++) {
            for (int inner = 0; inner < 2000; inner++) {
                sum += cells[inner % 7] += outer ^ inner;
                if (outer > 250) real = real * 0.999 + inner;
            }
        }
        for (long second = 0; second < 200_000; second++) sum ^= second * second;
        return sum + (long) real;
    }

    synchronized long lockedLoop() {
        long sum = 0;
        for (int i = 0; i < 300_000; i++) sum += i < 299_990 ? i : Thread.holdsLock(this) ? 1 : 2;
        return sum;
    }

    static String trace() {
        StringBuilder names = new StringBuilder();
        for (int n = 0; n <= WARM; n++) {
            int copy = n;
            through(() -> copy < WARM ? copy : describe(names));
        }
        return names.toString();
    }

    static int through(IntSupplier supplier) {
        return supplier.getAsInt() + 1;
    }

    static int describe(StringBuilder names) {
        for (var frame : new Throwable().getStackTrace()) names.append(frame.getMethodName()).append(':').append(frame.getLineNumber()).append(' ');
        return 0;
    }
}
