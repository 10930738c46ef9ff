/** The methods that `bytecode.rs` compiles. */
public class Sample {
    record Point(int x, int y) {}

    private int[] values;

    int sum() {
        int sum = 0;
        for (int i = 0; i < values.length; i++) {
            sum += values[i];
        }
        return sum;
    }

    static int area(int width, int height) {
        Point corner = new Point(width, height);
        return corner.x() * corner.y();
    }

    static void require(boolean holds) {
        if (!holds) {
            throw new IllegalStateException("it does not hold");
        }
    }

    static int checked(int value) {
        require(value > 0 && value < 10);
        return value % 16;
    }

    static int quotient(int a, int b) {
        try {
            return a / b;
        } catch (ArithmeticException e) {
            return a;
        }
    }

    static long series(int unused, long total, int count) {
        while (count-- > 0) {
            total += count;
        }
        return total;
    }

    static int sign(int value) {
        return value < 0 ? -1 : 1;
    }
}
