// stress: few-registers

import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;

/** Every int and long operation over edge values, with variable and with constant operands. */
public class IntegerArithmetic {
    static final int[] INTS = {
        0, 1, -1, 2, -2, 3, 7, -7, 31, 32, 33, 63, 64, 127, 128, -128, 255, 256, 32767, 32768, 65535, 65536,
        0x12345678, -0x12345678, Integer.MAX_VALUE, Integer.MIN_VALUE, Integer.MIN_VALUE + 1,
    };
    static final long[] LONGS = {
        0, 1, -1, 2, -3, 10, 31, 32, 63, 64, 65, Integer.MAX_VALUE, Integer.MIN_VALUE, 0x8000_0000L, 0xffff_ffffL,
        1L << 32, 0x1234_5678_9abc_def0L, -0x1234_5678_9abc_def0L, Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1,
    };

    static long mix(long hash, long value) {
        return (hash ^ value ^ value >>> 29) * 0x100000001b3L + 1;
    }

    static void ints(String name, IntBinaryOperator operation) {
        long hash = 0;
        int failures = 0;
        for (int a : INTS) {
            for (int b : INTS) {
                try {
                    hash = mix(hash, operation.applyAsInt(a, b));
                } catch (ArithmeticException e) {
                    failures++;
                }
            }
        }
        System.out.println("int " + name + ": " + hash + ", " + failures + " failures");
    }

    static void longs(String name, LongBinaryOperator operation) {
        long hash = 0;
        int failures = 0;
        for (long a : LONGS) {
            for (long b : LONGS) {
                try {
                    hash = mix(hash, operation.applyAsLong(a, b));
                } catch (ArithmeticException e) {
                    failures++;
                }
            }
        }
        System.out.println("long " + name + ": " + hash + ", " + failures + " failures");
    }

    static int bit(boolean condition, int position) {
        return condition ? 1 << position : 0;
    }

    public static void main(String[] args) {
        ints("+", (a, b) -> a + b);
        ints("-", (a, b) -> a - b);
        ints("*", (a, b) -> a * b);
        ints("/", (a, b) -> a / b);
        ints("%", (a, b) -> a % b);
        ints("logic", (a, b) -> (a & b) * 3 + (a | b) * 5 + (a ^ b) * 7 + (~a & b) - -a);
        ints("<<", (a, b) -> a << b);
        ints(">>", (a, b) -> a >> b);
        ints(">>>", (a, b) -> a >>> b);
        ints("constant shifts", (a, b) -> (a << 33) + (a >> 32) + (b >>> -1) + (a << 31 >> 31) + (b >>> 7 << 7));
        ints("constant /", (a, b) -> a / 1 + a / -1 + a / 2 + a / -8 + b / 3 + b / 7 + b / -10 + a / Integer.MIN_VALUE);
        ints("constant %", (a, b) -> a % 1 + a % -1 + a % 2 + a % -8 + b % 3 + b % 7 + b % -10 + a % Integer.MIN_VALUE);
        ints("constant *", (a, b) -> a * 0 + a * -1 + a * 3 ^ b * 9 ^ b * 31 ^ a * 1024 ^ b * Integer.MIN_VALUE);
        ints("narrowing", (a, b) -> (byte) a + (short) b * 3 + (char) a * 5 + (char) (byte) b + (byte) (char) (a + b));
        ints("compare", (a, b) -> bit(a < b, 0) | bit(a <= b, 1) | bit(a > b, 2) | bit(a >= b, 3) | bit(a == b, 4));
        ints("compare to 0", (a, b) -> bit(a < 0, 0) | bit(a <= 0, 1) | bit(a > 0, 2) | bit(b >= 0, 3) | bit(b != 0, 4));
        ints("overflowing compare", (a, b) -> bit(a + 1 > a, 0) | bit(a - b < 0, 1) | bit(-a < 0, 2) | bit(a * 2 / 2 == a, 3));
        ints("increment", (a, b) -> {
            a += 127;
            b -= 129;
            a += 32767;
            return a++ ^ --b ^ a << 3;
        });
        ints("addExact", Math::addExact);
        ints("subtractExact", Math::subtractExact);
        ints("multiplyExact", Math::multiplyExact);
        ints("floor", (a, b) -> Math.floorDiv(a, b) * 31 + Math.floorMod(a, b));
        ints("unsigned", (a, b) -> Integer.divideUnsigned(a, b) + Integer.remainderUnsigned(a, b) + Integer.compareUnsigned(a, b));
        ints("min max abs", (a, b) -> Math.min(a, b) * 3 + Math.max(a, b) * 5 + Math.abs(a) + Integer.signum(b));
        ints("count", (a, b) -> Integer.bitCount(a) + 64 * Integer.numberOfLeadingZeros(a) + 4096 * Integer.numberOfTrailingZeros(b));
        ints("permute", (a, b) -> Integer.rotateLeft(a, b) + Integer.reverse(a) ^ Integer.reverseBytes(b) + Short.reverseBytes((short) a)
                + Character.reverseBytes((char) b));

        longs("+", (a, b) -> a + b);
        longs("-", (a, b) -> a - b);
        longs("*", (a, b) -> a * b);
        longs("/", (a, b) -> a / b);
        longs("%", (a, b) -> a % b);
        longs("logic", (a, b) -> (a & b) * 3 + (a | b) * 5 + (a ^ b) * 7 + (~a & b) - -a);
        longs("<<", (a, b) -> a << b);
        longs(">>", (a, b) -> a >> b);
        longs(">>>", (a, b) -> a >>> b);
        longs("constant shifts", (a, b) -> (a << 65) + (a >> 64) + (b >>> -1) + (a << 32 >> 32) + (b >>> 32));
        longs("wide constants", (a, b) -> (a & 0xffff_ffffL) + (b | 0x8000_0000L) + (a ^ -0x8000_0001L) + (b + 0x8000_0000L));
        longs("constant /", (a, b) -> a / -1 + a / 2 + a / -8 + b / 3 + b / 7 + b / -10 + a / (1L << 40) + a / Long.MIN_VALUE);
        longs("constant %", (a, b) -> a % -1 + a % 2 + a % -8 + b % 3 + b % 1_000_000_007 + a % (1L << 40) + a % Long.MIN_VALUE);
        longs("width", (a, b) -> (int) a + (long) ((int) a + (int) b) * 3 + ((int) b & 0xffff_ffffL) + (char) a + (byte) b);
        longs("compare", (a, b) -> bit(a < b, 0) | bit(a <= b, 1) | bit(a > b, 2) | bit(a >= b, 3) | bit(a != b, 4));
        longs("addExact", Math::addExact);
        longs("subtractExact", Math::subtractExact);
        longs("multiplyExact", Math::multiplyExact);
        longs("high", (a, b) -> Math.multiplyHigh(a, b) * 3 + Math.unsignedMultiplyHigh(a, b));
        longs("unsigned", (a, b) -> Long.divideUnsigned(a, b) + Long.remainderUnsigned(a, b) + Long.compareUnsigned(a, b));
        longs("min max abs", (a, b) -> Math.min(a, b) * 3 + Math.max(a, b) * 5 + Math.abs(a) + Long.compare(a, b));
        longs("count", (a, b) -> Long.bitCount(a) + 128 * Long.numberOfLeadingZeros(a) + 16384 * Long.numberOfTrailingZeros(b));
        longs("permute", (a, b) -> Long.rotateRight(a, (int) b) + Long.reverse(a) ^ Long.reverseBytes(b));
    }
}
