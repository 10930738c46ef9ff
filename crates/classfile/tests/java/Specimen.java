import java.util.ArrayList;
import java.util.List;

/** Code of many shapes, to be damaged. It uses nothing that a class file of version 49 could not hold. */
public class Specimen extends java.io.FilterInputStream implements Cloneable {
    static final long LIMIT = 1L << 40;
    static double scale;
    private final int[][] grid = new int[2][3];
    private long total;

    Specimen(java.io.InputStream in, boolean wrap) {
        super(wrap ? new java.io.BufferedInputStream(in) : in);
    }

    long numbers(int count, long seed, float ratio, double[] weights) {
        for (int i = 0; i < count; i++) {
            seed = total += (seed << 3) ^ grid[i & 1][i % 3]++;
            weights[i] = scale *= ratio > weights[i] ? -ratio : (byte) seed;
        }
        return seed < LIMIT ? seed : total;
    }

    Number choose(int key, Object value) {
        Number result = null;
        switch (key) {
            case 1: result = Integer.valueOf(key); break;
            case 2: result = Long.valueOf(key); break;
            case 3: return value instanceof Number ? (Number) value : null;
        }
        switch (key) {
            case -100: throw new IllegalStateException("key");
            case 100: return new java.math.BigDecimal(value == null ? 0 : 1);
            default: return result;
        }
    }

    synchronized Object guarded(byte[] buffer, String[] names) throws Exception {
        List<Object> seen = new ArrayList<>();
        try {
            synchronized (seen) {
                buffer[0] = (byte) in.read(buffer);
                seen.add(names[buffer.length]);
            }
        } catch (java.io.IOException | RuntimeException failure) {
            return failure;
        } finally {
            super.close();
        }
        return seen.isEmpty() ? clone() : names.clone();
    }
}
