// stress: few-registers collect

import java.io.Serializable;
import java.util.Arrays;
import java.util.RandomAccess;

/** Type tests, fields and arrays of every type, bounds, array stores and bulk copies. */
public class ArraysAndCasts implements Cloneable {
    static class D1 {} static class D2 extends D1 {} static class D3 extends D2 {} static class D4 extends D3 {}
    static class D5 extends D4 {} static class D6 extends D5 {} static class D7 extends D6 {} static class D8 extends D7 {}
    static class D9 extends D8 implements RandomAccess {} static class D10 extends D9 {} static class Sibling extends D9 {}

    boolean z = true; byte b = -1; char c = '\uffff'; short s = -2; int i = -3; long l = -4; float f = 5; double d = 6;
    volatile long shared = Long.MIN_VALUE;
    Object o = "o";

    static void attempt(String name, Runnable action) {
        try {
            action.run();
            System.out.println(name + ": ok");
        } catch (RuntimeException e) {
            System.out.println(name + ": " + e.getClass().getSimpleName());
        }
    }

    static String types(Object o) {
        boolean[] tests = {
            o instanceof D1, o instanceof D8, o instanceof D10, o instanceof RandomAccess, o instanceof Serializable,
            o instanceof Cloneable, o instanceof String, o instanceof Object[], o instanceof D2[], o instanceof D10[],
            o instanceof RandomAccess[], o instanceof int[], o instanceof byte[], o instanceof Object[][], o instanceof Cloneable[],
        };
        var text = new StringBuilder();
        for (boolean test : tests) text.append(test ? 'x' : '.');
        return text.toString();
    }

    static int sum(int[] data, int from, int to, int step) {
        int sum = 0;
        try {
            for (int i = from; i != to; i += step) sum += data[i];
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage());
        }
        return sum;
    }

    static int aliased(int[] a, int[] b) {
        a[0] = 1;
        b[0] = 2;
        return a[0];
    }

    public static void main(String[] args) throws Exception {
        Object[] samples = {null, "s", new D2(), new D10(), new Sibling(), new D10[0], new D1[0], new RandomAccess[0],
            new int[0], new boolean[0], new int[0][], new String[0][]};
        for (Object sample : samples) {
            System.out.println(types(sample));
        }
        for (Object sample : Arrays.copyOf(samples, 6)) {
            attempt("cast", () -> { D10 unused = (D10) sample; });
            attempt("store", () -> { Object[] target = new RandomAccess[1]; target[0] = sample; });
        }
        attempt("nested store", () -> { Object[] target = new D2[1][]; target[0] = new D1[0]; });
        attempt("bounds before type", () -> { Object[] target = new String[0]; target[0] = 1; });
        attempt("negative inner size", () -> { int[][] unused = new int[0][-1]; });

        var copy = (ArraysAndCasts) new ArraysAndCasts().clone();
        copy.b >>>= 1; copy.c++; copy.s *= 20000; copy.z ^= true; copy.shared--;
        System.out.println(copy.z + " " + copy.b + " " + (int) copy.c + " " + copy.s + " " + copy.i + " " + copy.l + " " + copy.f
                + " " + copy.d + " " + copy.shared + " " + copy.o);
        Object[] arrays = {new boolean[] {true, false}, new byte[] {-128, 127}, new char[] {'a', 'b'}, new short[] {-1, 1},
            new long[] {-1, 1L << 40}.clone(), new float[] {1, -0f}, new double[] {2, Double.NaN}, new long[2][1][2], new int[2][0][], new String[1][2]};
        ((byte[]) arrays[1])[1]++; ((char[]) arrays[2])[0] += 2; ((short[]) arrays[3])[0] >>>= 20; ((float[]) arrays[5])[0] /= 3;
        ((double[]) arrays[6])[0] *= 4; ((boolean[]) arrays[0])[1] |= true;
        System.out.println(Arrays.deepToString(arrays));

        int[] data = {1, 2, 3, 4, 5, 6, 7, 8};
        System.out.println(sum(data, 0, 8, 1) + " " + sum(data, 0, 9, 1) + " " + sum(data, 7, -2, -1) + " " + sum(data, 1, 0, Integer.MAX_VALUE));
        System.out.println(aliased(data, data) + " " + aliased(data, new int[1]));
        for (int length : new int[] {0, 1, 3, 7, 8, 15, 16, 17, 33, 64, 100}) {
            byte[] bytes = new byte[110];
            long[] longs = new long[110];
            for (int n = 0; n < 110; n++) longs[n] = bytes[n] = (byte) (n * 7);
            byte[] original = bytes.clone();
            System.arraycopy(bytes, 1, bytes, 4, length);
            System.arraycopy(longs, 4, longs, 1, length);
            System.out.println(Arrays.hashCode(bytes) + " " + Arrays.hashCode(longs) + " " + Arrays.mismatch(bytes, original));
        }
        String[] partial = new String[3];
        attempt("partial copy", () -> System.arraycopy(new Object[] {"a", 2, "c"}, 0, partial, 0, 3));
        System.out.println(Arrays.toString(partial));
        attempt("mixed copy", () -> System.arraycopy(data, 0, new long[8], 0, 0));
        attempt("copy of no array", () -> System.arraycopy("text", 0, data, 0, 0));
        attempt("overflowing copy", () -> System.arraycopy(data, 1, data, 0, Integer.MAX_VALUE));
        attempt("negative copy", () -> System.arraycopy(data, 0, data, 0, -1));
        attempt("empty copy at the end", () -> System.arraycopy(data, 8, data, 8, 0));
        attempt("copy to null", () -> System.arraycopy(data, 0, null, 0, 0));
    }
}
