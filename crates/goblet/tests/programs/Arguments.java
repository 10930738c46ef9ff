// stress: few-registers collect

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

/** Calls with more arguments than registers, of every type, through each kind of dispatch. */
public class Arguments {
    interface Wide {
        String take(byte b, double d, Object o, long l, float f, char c, String s, short h, boolean z, double e, int i,
                int[] array, float g, long m);
    }

    static class Printer implements Wide {
        @Override
        public synchronized String take(byte b, double d, Object o, long l, float f, char c, String s, short h, boolean z,
                double e, int i, int[] array, float g, long m) {
            return describe(b, d, o, l, f, c, s, h, z, e, i, array, g, m);
        }
    }

    /** Its initializer runs between the caller passing arguments and the callee taking them. */
    static class Late {
        static final String EARLIER = call(new Printer());

        static String join(Object a, Object b, Object c, Object d, Object e, Object f, Object g, Object h, long i) {
            return "" + a + b + c + d + e + f + g + h + i + EARLIER.length();
        }
    }

    static String describe(byte b, double d, Object o, long l, float f, char c, String s, short h, boolean z, double e,
            int i, int[] array, float g, long m) {
        return new StringBuilder().append(b).append(d).append(o).append(l).append(f).append((int) c).append(s).append(h)
                .append(z).append(e).append(i).append(array[0]).append(g).append(m).toString();
    }

    static String call(Wide target) {
        return target.take((byte) -1, -0.0, new StringBuilder("o"), Long.MIN_VALUE, 1.5f, '\uffff', "s".repeat(2),
                (short) -2, true, 1e100, -3, new int[] {4}, Float.NaN, 1L << 40);
    }

    static double permute(int depth, int a, long b, float c, double d, int e, long f, float g, double h, int i, long j) {
        if (depth == 0) {
            return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i + 23 * j;
        }
        return permute(depth - 1, e, j, g, h, i, b, c, d, a, f) - a + j * g;
    }

    static byte toByte(int value) { return (byte) value; }
    static char toChar(int value) { return (char) value; }
    static short toShort(int value) { return (short) value; }
    static float toFloat(long value) { return value; }

    public static void main(String[] args) throws Throwable {
        System.out.println(call(new Printer()));
        System.out.println(call(Arguments::describe));
        System.out.println(call(new Printer() {
            @Override
            public String take(byte b, double d, Object o, long l, float f, char c, String s, short h, boolean z, double e,
                    int i, int[] array, float g, long m) {
                return super.take(b, e, s, m, g, c, o.toString(), h, !z, d, i, array, f, l);
            }
        }));
        System.out.println(Late.join(1, 'b', 3.0, "d", 5L, new StringBuilder("f"), new StringBuilder("g"), new StringBuilder("h"), -9));
        System.out.println(permute(7, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
        System.out.println(toByte(0x180) + " " + (int) toChar(-1) + " " + toShort(0x18000) + " " + toFloat(-1));

        Method take = Wide.class.getMethods()[0];
        Object[] boxed = {new Printer(), (byte) -5, 2.0, null, 3L, 4f, 'c', "s", (short) -6, false, 7.0, 8, new int[] {9}, 10f, 11L};
        System.out.println(take.invoke(boxed[0], java.util.Arrays.copyOfRange(boxed, 1, boxed.length)));
        System.out.println(MethodHandles.lookup().unreflect(take).invokeWithArguments(boxed));
    }
}
