// stress: few-registers

import java.util.function.DoubleBinaryOperator;

/** Floating-point operations, comparisons and conversions at NaN, the infinities, signed zeros and range limits. */
public class FloatingPoint {
    static final double[] VALUES = {
        0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 3, 255.9, 65536.5, 16777217, 2147483647, 2147483648.0,
        -2147483649.0, 4503599627370497.0, 9.223372036854775807E18, -9.3E18, 1e300, Float.MAX_VALUE, Float.MIN_VALUE,
        Double.MIN_VALUE, Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN,
    };

    static void table(String name, DoubleBinaryOperator operation) {
        long hash = 0;
        for (double a : VALUES) {
            for (double b : VALUES) {
                long bits = Double.doubleToLongBits(operation.applyAsDouble(a, b));
                hash = (hash ^ bits ^ bits >>> 31) * 0x100000001b3L + 1;
            }
        }
        System.out.println(name + ": " + hash);
    }

    static int compare(double a, double b) {
        return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (a >= b ? 8 : 0) | (a == b ? 16 : 0)
                | (a != b ? 32 : 0) | (!(a < b) ? 64 : 0) | (!(a >= b) ? 128 : 0) | (a == a ? 256 : 0);
    }

    static int compare(float a, float b) {
        return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (a >= b ? 8 : 0) | (a == b ? 16 : 0)
                | (a != b ? 32 : 0) | (!(a > b) ? 64 : 0) | (!(a <= b) ? 128 : 0) | (b != b ? 256 : 0);
    }

    public static void main(String[] args) {
        table("double +", (a, b) -> a + b);
        table("double -", (a, b) -> a - b);
        table("double *", (a, b) -> a * b);
        table("double /", (a, b) -> a / b);
        table("double %", (a, b) -> a % b);
        table("double negate", (a, b) -> -a);
        table("double + 0", (a, b) -> a + 0.0);
        table("double 0 -", (a, b) -> 0.0 - a);
        table("double * 0", (a, b) -> a * 0.0);
        table("double - self", (a, b) -> a - a);
        table("double unfused", (a, b) -> a * b + 0.1);
        table("double compare", FloatingPoint::compare);
        table("double min", Math::min);
        table("double max", Math::max);
        table("double copySign", (a, b) -> b != b ? Math.abs(a) : Math.copySign(a, b));
        table("double fma", (a, b) -> Math.fma(Math.min(a, 1e9), 0.1, Math.signum(b)));
        table("float +", (a, b) -> (float) a + (float) b);
        table("float -", (a, b) -> (float) a - (float) b);
        table("float *", (a, b) -> (float) a * (float) b);
        table("float /", (a, b) -> (float) a / (float) b);
        table("float %", (a, b) -> (float) a % (float) b);
        table("float negate", (a, b) -> -(float) a * 2f + Math.abs((float) b) * 1f);
        table("float compare", (a, b) -> compare((float) a, (float) b));
        table("float min", (a, b) -> Math.min((float) a, (float) b));
        table("float max", (a, b) -> Math.max((float) a, (float) b));
        table("StrictMath", (a, b) -> StrictMath.atan2(a, b) + StrictMath.sin(a) * StrictMath.log(b));
        for (double d : VALUES) {
            float f = (float) d;
            System.out.println(d + " " + (int) d + " " + (long) d + " " + (short) d + " " + (int) (char) d + " " + (byte) d);
            System.out.println("  " + f + " " + (int) f + " " + (long) f + " " + (double) f + " " + Float.floatToIntBits(f));
            System.out.println("  " + Math.floor(d) + " " + Math.ceil(d) + " " + Math.rint(d) + " " + Math.round(d) + " "
                    + Math.round(f) + " " + Math.sqrt(d) + " " + (float) Math.sqrt(f));
        }
        for (long n : new long[] {0, -1, 16777217, 9007199254740993L, 0x7fffffbfffffffffL, Long.MAX_VALUE, Long.MIN_VALUE}) {
            System.out.println((float) n + " " + (double) n + " " + (float) (int) n + " " + (double) (int) n);
        }
        System.out.println(Long.toHexString(Double.doubleToRawLongBits(Double.longBitsToDouble(0x7ff8000000000123L))));
        System.out.println(Integer.toHexString(Float.floatToRawIntBits(Float.intBitsToFloat(0xffc00123))));
        System.out.println(Math.pow(2, 10) + " " + Math.exp(0) + " " + Math.log(1) + " " + Double.parseDouble("0x1.8p1"));
    }
}
