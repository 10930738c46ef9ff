import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;

/** Loops that run on vectors or in the runtime: every length, overlap and way to run off an array. */
public class Bulk {
    interface Loop { long run(int from, int to, int shift); }

    static final int SIZE = 300;
    static final byte[] bytes = new byte[SIZE], otherBytes = new byte[SIZE];
    static final char[] chars = new char[SIZE];
    static final short[] shorts = new short[SIZE];
    static final int[] ints = new int[SIZE], otherInts = new int[SIZE];
    static final long[] longs = new long[SIZE];
    static final float[] floats = new float[SIZE];
    static final double[] doubles = new double[SIZE], otherDoubles = new double[SIZE];

    public static void main(String[] args) {
        check("fill", (from, to, shift) -> { for (int i = from; i < to; i++) shorts[i] = (short) shift; return 0; });
        check("overlap", (from, to, shift) -> { for (int i = from; i < to; i++) ints[i + shift] = ints[i] * 3 + 1; return 0; });
        check("reread", (from, to, shift) -> {
            for (int i = from; i < to; i++) {
                ints[i] = otherInts[i] >> 3;
                otherInts[i] = ints[i + shift] << 2 ^ otherInts[i] >>> 1;
            }
            return 0;
        });
        check("bytes", (from, to, shift) -> { for (int i = from; i <= to; i++) bytes[i] = (byte) (bytes[i] - otherBytes[i + shift] | 1); return 0; });
        check("widen", (from, to, shift) -> { for (int i = from, j = from + shift; i < to; i++) chars[j++] = (char) (bytes[i] * 5 & 0x3ff); return 0; });
        check("floats", (from, to, shift) -> { for (int i = from; i < to; i++) floats[i] = floats[i + shift] / 3 - 1; return 0; });
        check("doubles", (from, to, shift) -> { for (int i = from; i < to; i++) doubles[i] += shift * Math.sqrt(otherDoubles[i]); return 0; });
        check("longs", (from, to, shift) -> { for (int i = from; i < to; i++) longs[i] = (longs[i] >>> 7) + ints[i]; return 0; });
        check("sum", (from, to, shift) -> { int sum = shift; for (int i = from; i < to; i++) sum += bytes[i] * chars[i]; return sum; });
        check("long sum", (from, to, shift) -> { long sum = shift; for (int i = from; i < to; i++) sum += ints[i]; return sum; });
        check("xor", (from, to, shift) -> { long all = shift; for (int i = from; i != to; i++) all ^= longs[i]; return all; });
        check("max", (from, to, shift) -> { int max = shift; for (int i = from; i < to; i++) max = Math.max(max, shorts[i]); return max; });
        check("min", (from, to, shift) -> { int min = shift; for (int i = from; i < to; i++) if (ints[i] < min) min = ints[i]; return min; });
        strings();
        wideStrings();
        memory();
        numbers();
    }

    static void check(String name, Loop loop) {
        Random random = new Random(7);
        long digest = 0;
        for (int round = 0; round < 700; round++) {
            if (round % 10 == 0) scramble(random);
            // The first rounds are long and stay in bounds, so that the loop is compiled for vectors.
            boolean wild = round >= 300;
            int from = wild ? random.nextInt(60) - 2 : 40, to = wild ? from + random.nextInt(SIZE) : SIZE - 41;
            try {
                digest = 31 * digest + loop.run(from, to, random.nextInt(81) - 40);
            } catch (ArrayIndexOutOfBoundsException e) {
                digest = 31 * digest + 1;
            }
            if (round % 10 == 9) digest = 31 * digest + Arrays.deepHashCode(new Object[] {bytes, chars, shorts, ints, otherInts, longs, floats, doubles});
        }
        System.out.println(name + " " + digest);
    }

    static void scramble(Random random) {
        for (int i = 0; i < SIZE; i++) {
            long bits = longs[i] = random.nextLong();
            bytes[i] = (byte) bits;
            otherBytes[i] = (byte) (bits >> 8);
            chars[i] = (char) (bits >> 16);
            shorts[i] = (short) (bits >> 24);
            floats[i] = ints[i] = (int) (bits >> 32);
            otherInts[i] = (int) bits;
            doubles[i] = bits;
            otherDoubles[i] = chars[i];
        }
    }

    static void strings() {
        Random random = new Random(8);
        long digest = 0;
        for (int round = 0; round < 3000; round++) {
            char[] text = new char[round % 70];
            for (int i = 0; i < text.length; i++) text[i] = (char) ('a' + random.nextInt(3));
            String plain = new String(text);
            if (text.length > 0) text[random.nextInt(text.length)] = "az\u007f\u0080\u00ff\u0100".charAt(random.nextInt(6));
            String changed = new String(text);
            byte[] encoded = changed.getBytes(StandardCharsets.UTF_8);
            int from = random.nextInt(80) - 5;
            int[] results = {
                plain.equals(changed) ? 1 : 0, plain.equals(plain + '\0') ? 1 : 0, changed.hashCode(), Arrays.hashCode(encoded),
                changed.indexOf('z', from), changed.indexOf('\u00ff'), changed.indexOf("abca", from), plain.indexOf(changed),
                Arrays.hashCode(changed.toCharArray()), new String(encoded, StandardCharsets.US_ASCII).hashCode(),
                StandardCharsets.US_ASCII.encode(java.nio.CharBuffer.wrap(text)).hashCode(),
            };
            digest = 31 * digest + Arrays.hashCode(results);
        }
        System.out.println("strings " + digest);
    }

    /** Texts of both kinds that are equal for a while, and needles that almost fit in many places. */
    static void wideStrings() {
        Random random = new Random(10);
        long digest = 0;
        for (int round = 0; round < 3000; round++) {
            String letters = round % 3 == 0 ? "ab" : "ab\u0161\u6101\uffff";
            char[] text = new char[random.nextInt(round % 5 == 0 ? 400 : 40)];
            for (int i = 0; i < text.length; i++) text[i] = letters.charAt(random.nextInt(i % 50 == 0 ? letters.length() : 2));
            String plain = new String(text);
            if (text.length > 0) text[random.nextInt(text.length)] = letters.charAt(random.nextInt(letters.length()));
            String changed = new String(text);
            int from = random.nextInt(text.length + 1), to = Math.min(text.length, from + random.nextInt(40));
            int[] results = {
                plain.equals(changed) ? 1 : 0, plain.compareTo(changed), plain.compareTo(changed.substring(0, to)),
                new StringBuilder(changed).append('a').compareTo(new StringBuilder(plain)), plain.indexOf('\u6101', from - 3),
                plain.indexOf(changed.substring(from, to)), plain.indexOf(changed.substring(from), from - 1), plain.indexOf("abbab", from),
                Arrays.hashCode(changed.getBytes(StandardCharsets.ISO_8859_1)),
            };
            digest = 31 * digest + Arrays.hashCode(results);
        }
        System.out.println("wide strings " + digest);
    }

    /** Copies, fills and compares between arrays and native memory, with overlaps. */
    static void memory() {
        Random random = new Random(11);
        long digest = 0;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment[] places = {arena.allocate(SIZE), arena.allocate(SIZE), MemorySegment.ofArray(bytes), MemorySegment.ofArray(otherBytes)};
            for (int round = 0; round < 3000; round++) {
                MemorySegment source = places[random.nextInt(4)], destination = places[random.nextInt(4)];
                int count = random.nextInt(200), from = random.nextInt(100), to = random.nextInt(100);
                source.asSlice(to, count / 2).fill((byte) round);
                MemorySegment.copy(source, from, destination, to, count);
                digest = 31 * digest + source.asSlice(from).mismatch(destination.asSlice(to)) + bytes[count] + otherBytes[to];
                digest = 31 * digest + source.asByteBuffer().position(from).compareTo(destination.asByteBuffer().position(to));
            }
        }
        System.out.println("memory " + digest);
    }

    static void numbers() {
        Random random = new Random(9);
        long digest = 0;
        for (int round = 1; round < 400; round++) {
            BigInteger ones = BigInteger.ONE.shiftLeft(8 * round).subtract(BigInteger.ONE);
            BigInteger x = round % 3 == 0 ? ones : new BigInteger(7 * round, random), y = new BigInteger(5 * round, random);
            BigInteger modulus = round % 2 == 0 ? ones : new BigInteger(4 * round, random).setBit(0);
            digest = 31 * digest + Arrays.asList(x.multiply(y), x.multiply(x), x.modPow(BigInteger.valueOf(65_539), modulus)).hashCode();
        }
        System.out.println("numbers " + digest);
    }
}
