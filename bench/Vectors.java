import static java.lang.foreign.ValueLayout.JAVA_INT;
import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.B2I;
import static jdk.incubator.vector.VectorOperators.EXP;
import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.LT;
import static jdk.incubator.vector.VectorOperators.MAX;
import static jdk.incubator.vector.VectorOperators.ROL;
import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.LongSupplier;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** The Vector API, and plain loops that a compiler can put on vectors. With no argument it lists its workloads. */
public final class Vectors {
    private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Byte> BYTE_FOR_EACH_INT =
            VectorSpecies.of(byte.class, VectorShape.forBitSize(Math.max(64, INTS.length() * 8)));
    private static final int LENGTH = 4096;

    private final byte[] bytes = new byte[LENGTH], otherBytes = new byte[LENGTH];
    private final short[] shorts = new short[LENGTH];
    private final int[] ints = new int[LENGTH], otherInts = new int[LENGTH], indices = new int[LENGTH];
    private final float[] floats = new float[LENGTH], otherFloats = new float[LENGTH], results = new float[LENGTH];
    private final MemorySegment segment = Arena.ofConfined().allocate(JAVA_INT, LENGTH);

    private Vectors() {
        var random = new SplittableRandom(1);
        random.nextBytes(bytes);
        for (int i = 0; i < LENGTH; i++) {
            shorts[i] = (short) random.nextInt();
            segment.setAtIndex(JAVA_INT, i, ints[i] = random.nextInt());
            indices[i] = random.nextInt(LENGTH);
            // Sums of these are exact in any order.
            floats[i] = random.nextInt(-8, 8);
            otherFloats[i] = random.nextInt(-8, 8);
        }
    }

    public static void main(String[] args) throws Exception {
        Vectors it = new Vectors();
        Map<String, LongSupplier> workloads = new LinkedHashMap<>();
        workloads.put("api-dot-product", it::dotProduct);
        workloads.put("api-masked-tail", it::maskedTail);
        workloads.put("api-count-bytes", it::countBytes);
        workloads.put("api-hex", it::hex);
        workloads.put("api-quantized", it::quantized);
        workloads.put("api-filter", it::filter);
        workloads.put("api-gather", it::gather);
        workloads.put("api-hash", it::hash);
        workloads.put("api-mandelbrot", it::mandelbrot);
        workloads.put("api-segment", it::segmentByApi);
        workloads.put("api-exp", it::exp);
        workloads.put("loop-pairs", it::pairs);
        workloads.put("loop-widen", it::widen);
        workloads.put("loop-average", it::average);
        workloads.put("loop-statistics", it::statistics);
        workloads.put("loop-segment", it::segmentByLoop);
        if (args.length == 0) {
            workloads.keySet().forEach(System.out::println);
            return;
        }
        LongSupplier work = workloads.get(args[0]);
        Warm.measure(() -> {
            long sum = 0;
            for (int round = 0; round < 1000; round++) sum += work.getAsLong();
            return sum;
        });
    }

    private long dotProduct() {
        FloatVector sum = FloatVector.zero(FLOATS);
        for (int i = 0; i < FLOATS.loopBound(floats.length); i += FLOATS.length()) {
            sum = FloatVector.fromArray(FLOATS, floats, i).fma(FloatVector.fromArray(FLOATS, otherFloats, i), sum);
        }
        return (long) sum.reduceLanes(ADD);
    }

    private long maskedTail() {
        int length = floats.length - 3;
        for (int i = 0; i < length; i += FLOATS.length()) {
            VectorMask<Float> mask = FLOATS.indexInRange(i, length);
            FloatVector a = FloatVector.fromArray(FLOATS, floats, i, mask), b = FloatVector.fromArray(FLOATS, otherFloats, i, mask);
            a.mul(a).add(b.mul(b)).neg().intoArray(results, i, mask);
        }
        return (long) results[length - 1];
    }

    private long countBytes() {
        int count = 0;
        for (int i = 0; i < BYTES.loopBound(bytes.length); i += BYTES.length()) {
            ByteVector text = ByteVector.fromArray(BYTES, bytes, i);
            count += text.eq((byte) '"').or(text.eq((byte) '\\')).trueCount();
        }
        return count;
    }

    private static final ByteVector DIGITS =
            ByteVector.fromArray(BYTES, "0123456789abcdef".repeat(4).getBytes(StandardCharsets.US_ASCII), 0);

    private long hex() {
        for (int i = 0; i < BYTES.loopBound(bytes.length); i += BYTES.length()) {
            ByteVector.fromArray(BYTES, bytes, i).lanewise(LSHR, 4).selectFrom(DIGITS).intoArray(otherBytes, i);
        }
        return otherBytes[77];
    }

    private long quantized() {
        IntVector sum = IntVector.zero(INTS);
        for (int i = 0; i + BYTE_FOR_EACH_INT.length() < bytes.length; i += INTS.length()) {
            var a = ByteVector.fromArray(BYTE_FOR_EACH_INT, bytes, i).convertShape(B2I, INTS, 0);
            sum = sum.add(a.mul(ByteVector.fromArray(BYTE_FOR_EACH_INT, bytes, i + 1).convertShape(B2I, INTS, 0)));
        }
        return sum.reduceLanes(ADD);
    }

    private long filter() {
        int kept = 0;
        for (int i = 0; i < INTS.loopBound(ints.length); i += INTS.length()) {
            IntVector values = IntVector.fromArray(INTS, ints, i);
            VectorMask<Integer> chosen = values.compare(GT, 0);
            values.compress(chosen).intoArray(otherInts, kept);
            kept += chosen.trueCount();
        }
        return kept + otherInts[5];
    }

    private long gather() {
        IntVector sum = IntVector.zero(INTS);
        for (int i = 0; i < INTS.loopBound(indices.length); i += INTS.length()) {
            sum = sum.add(IntVector.fromArray(INTS, ints, 0, indices, i));
        }
        return sum.reduceLanes(ADD);
    }

    private long hash() {
        for (int i = 0; i < INTS.loopBound(ints.length); i += INTS.length()) {
            IntVector x = IntVector.fromArray(INTS, ints, i);
            x = x.lanewise(XOR, x.lanewise(LSHR, 16)).mul(0x85ebca6b);
            x.lanewise(ROL, 13).mul(5).add(0x6b64).intoArray(otherInts, i);
        }
        return otherInts[9];
    }

    private long mandelbrot() {
        long total = 0;
        for (int column = 0; column < 64; column += DOUBLES.length()) {
            DoubleVector real = DoubleVector.zero(DOUBLES).addIndex(1).add(column).div(32).sub(1.5), x = real, y = real.mul(0);
            for (int step = 0; step < 50; step++) {
                DoubleVector xx = x.mul(x), yy = y.mul(y);
                VectorMask<Double> inside = xx.add(yy).compare(LT, 4);
                if (!inside.anyTrue()) break;
                total += inside.trueCount();
                y = y.blend(x.mul(y).mul(2).add(0.3), inside);
                x = x.blend(xx.sub(yy).add(real), inside);
            }
        }
        return total;
    }

    private long segmentByApi() {
        IntVector greatest = IntVector.broadcast(INTS, Integer.MIN_VALUE);
        for (long at = 0; at < segment.byteSize(); at += INTS.vectorByteSize()) {
            greatest = greatest.max(IntVector.fromMemorySegment(INTS, segment, at, ByteOrder.nativeOrder()));
        }
        return greatest.reduceLanes(MAX);
    }

    private long exp() {
        for (int i = 0; i < FLOATS.loopBound(floats.length / 4); i += FLOATS.length()) {
            FloatVector.fromArray(FLOATS, floats, i).lanewise(EXP).intoArray(results, i);
        }
        return Math.round(results[100] * 10);
    }

    private long pairs() {
        for (int i = 0; i < floats.length; i += 2) {
            results[i] = floats[i] * 3 + otherFloats[i];
            results[i + 1] = floats[i + 1] * 3 + otherFloats[i + 1];
        }
        return (long) results[11];
    }

    private long widen() {
        for (int i = 0; i < shorts.length; i++) results[i] = shorts[i] * 0.5f;
        for (int i = 0; i < ints.length; i++) otherBytes[i] = (byte) (ints[i] >> 8);
        return (long) results[11] + otherBytes[11];
    }

    private long average() {
        Arrays.fill(otherBytes, (byte) 9);
        for (int i = 0; i < bytes.length; i++) otherBytes[i] = (byte) ((bytes[i] & 0xff) + (otherBytes[i] & 0xff) >> 1);
        return otherBytes[11];
    }

    private long statistics() {
        int least = Integer.MAX_VALUE, greatest = Integer.MIN_VALUE;
        long sum = 0;
        for (int value : ints) {
            least = Math.min(least, value);
            greatest = Math.max(greatest, value);
            sum += value;
        }
        return sum + least - greatest;
    }

    private long segmentByLoop() {
        int sum = 0;
        for (long i = 0; i < segment.byteSize() / 4; i++) sum += segment.getAtIndex(JAVA_INT, i) ^ 5;
        return sum;
    }
}
