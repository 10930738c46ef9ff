import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.zip.CRC32C;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Methods of the class library that compiled code leaves to the runtime: every length, and each way back to Java. */
public class Intrinsics {
    interface Round { Object run(int round) throws Exception; }

    static final class Sheep implements Cloneable {
        int age;
        String name = "Dolly";
        double weight = 45.5;

        @Override
        protected synchronized Sheep clone() throws CloneNotSupportedException {
            return (Sheep) super.clone();
        }
    }

    static class Animal {
        Object copy() throws CloneNotSupportedException {
            return clone();
        }
    }

    static final class Lamb extends Animal implements Cloneable {
        final long born = 1996;
        final String name = "Polly";

        @Override
        public String toString() {
            return name + born;
        }
    }

    static final Random random = new Random(1);
    static final double[] EDGES = {
        0.0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, 1000, -1000, 1e22, 1e300, Double.MIN_VALUE, Double.MAX_VALUE,
        Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN,
    };

    public static void main(String[] args) throws Exception {
        mathematics();
        for (String name : List.of("AES/ECB", "AES/CBC", "AES/CTR", "AES/GCM", "DES/CBC", "DES/CTR")) cipher(name);
        for (String name : List.of("SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "MD5")) {
            var digest = MessageDigest.getInstance(name);
            check(name, round -> {
                digest.update(bytes(round % 9));
                digest.update(bytes(round * 3 + 7), round % 7, round * 3);
                return digest.digest();
            });
        }
        var direct = ByteBuffer.allocateDirect(200).put(bytes(200));
        check("CRC32C", round -> {
            var sum = new CRC32C();
            sum.update(bytes(round + 9), round % 9, round);
            sum.update(direct.clear().limit(round + 9).position(round % 9));
            return sum.getValue();
        });
        check("Base64", Intrinsics::base64);
        check("sort", Intrinsics::sort);
        check("UTF-16", Intrinsics::wideText);
        check("hash", round -> new Object[] {bytes(3 * round), random.ints(3 * round).toArray(), text(3 * round)});
        Object[] things = {"", 1, new int[3], new String[2][], new Object(), new Sheep(), null};
        List<Class<?>> classes = List.of(Object.class, List.class, int.class, int[].class, Integer.class, Sheep[].class);
        check("getLength", round -> Array.getLength(things[round % things.length]));
        check("getSuperclass", round -> classes.get(round % classes.size()).getSuperclass() + " " + Long.class.getSuperclass() + List.class.getSuperclass());
        check("clone", round -> {
            var sheep = new Sheep();
            sheep.age = round;
            Sheep copy = sheep.clone();
            sheep.name = null;
            return List.of(copy.age, copy.name, copy.weight, copy == sheep, Thread.holdsLock(copy));
        });
        Object[] originals = {new java.util.ArrayList<>(List.of(1, 2)), new java.util.ArrayDeque<>(List.of(3)), new Animal(), new Lamb()};
        check("clone of any class", round -> switch (originals[round % originals.length]) {
            case java.util.ArrayList<?> list -> list.clone();
            case java.util.ArrayDeque<?> queue -> queue.clone().toString();
            case Object animal -> ((Animal) animal).copy().toString();
        });
        Object[] arrays = {new String[] {"a"}, new Object[] {1}, new CharSequence[1], new Object(), new int[1], new int[1][1], new Cloneable[1]};
        check("arraycopy to a supertype", round -> {
            Object[] source = (Object[]) arrays[new int[] {0, 1, 2, 5}[round % 4]];
            System.arraycopy(source.clone(), 0, arrays[round % arrays.length], 0, 1);
            System.arraycopy(arrays[round % arrays.length], 0, new CharSequence[1], 0, 1);
            return source[0] == null;
        });
        check("isHidden", round -> (round % 2 == 0 ? things : (Runnable) () -> {}).getClass().isHidden());
        check("clear", round -> {
            var reference = new WeakReference<>(things);
            if (round % 2 == 0) reference.clear();
            return reference.get() == things;
        });
        check("multiplyExact", round -> Math.multiplyExact(random.nextLong() >> round, round % 5 == 0 ? Long.MIN_VALUE : random.nextLong() >> 32));
    }

    static void check(String name, Round work) {
        long digest = 0;
        int failures = 0;
        for (int round = 0; round < 130; round++) {
            Object result;
            try {
                result = work.run(round);
            } catch (Exception e) {
                result = e.toString();
                failures++;
            }
            digest = 31 * digest + Arrays.deepHashCode(new Object[] {result});
        }
        System.out.println(name + " " + digest + ", " + failures + " exceptions");
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    static String text(int length) {
        char[] text = new char[length];
        for (int i = 0; i < length; i++) text[i] = (char) ('a' + random.nextInt(40));
        if (length > 0) text[random.nextInt(length)] = "\u00ff\u0100\u0161\uffff".charAt(random.nextInt(4));
        return new String(text);
    }

    /** Results may differ from java's in the last bit, so they are printed as floats and compared with StrictMath's. */
    static void mathematics() {
        function("sin", Math::sin, StrictMath::sin);
        function("cos", Math::cos, StrictMath::cos);
        function("tan", Math::tan, StrictMath::tan);
        function("tanh", x -> Math.tanh(x), StrictMath::tanh);
        function("exp", Math::exp, StrictMath::exp);
        function("log", Math::log, StrictMath::log);
        function("log10", Math::log10, StrictMath::log10);
        function("cbrt", Math::cbrt, StrictMath::cbrt);
        function("square", x -> Math.pow(x, 2), x -> StrictMath.pow(x, 2));
        for (double y : EDGES) function("pow " + y, x -> Math.pow(x, y), x -> StrictMath.pow(x, y));
        check("exact", round -> new double[] {Math.log10(Double.parseDouble("1e" + round % 23)), Math.pow(3, round % 33), Math.cbrt(round * round * round)});
        check("fma", round -> {
            double a = random.nextDouble(), b = round < EDGES.length ? EDGES[round] : random.nextDouble();
            return List.of(Math.fma(a, b, -a * b), Math.fma((float) a, (float) b, -(float) a * (float) b));
        });
    }

    static void function(String name, DoubleUnaryOperator fast, DoubleUnaryOperator strict) {
        var line = new StringBuilder(name);
        for (double x : EDGES) line.append(' ').append((float) fast.applyAsDouble(x));
        for (int round = 0; round < 100; round++) {
            double x = Math.scalb(random.nextDouble() - 0.3, round % 40 - 20);
            double given = fast.applyAsDouble(x), wanted = strict.applyAsDouble(x);
            if (Double.compare(given, wanted) != 0 && !(Math.abs(given - wanted) <= 3 * Math.ulp(wanted))) line.append(" wrong at ").append(x);
        }
        System.out.println(line);
    }

    static void cipher(String name) throws Exception {
        var cipher = Cipher.getInstance(name + (name.endsWith("ECB") || name.endsWith("CBC") ? "/PKCS5Padding" : "/NoPadding"));
        boolean isAes = name.startsWith("AES");
        check(name, round -> {
            var key = new SecretKeySpec(bytes(isAes ? 16 + round % 3 * 8 : 8), name.substring(0, 3));
            byte[] start = bytes(cipher.getBlockSize());
            // The counter carries across words.
            if (round % 4 == 0) Arrays.fill(start, round % 7, start.length, (byte) -1);
            var parameters = name.endsWith("ECB") ? null : name.endsWith("GCM") ? new GCMParameterSpec(128, start) : new IvParameterSpec(start);
            int length = !isAes ? round % 30 : round == 129 ? 9000 : 3 * round, split = random.nextInt(length + 1);
            byte[] message = bytes(length), buffer = Arrays.copyOf(message, length + 32);
            cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
            int written = cipher.update(message, 0, split, buffer);
            written += cipher.doFinal(message, split, length - split, buffer, written);
            byte[] sealed = Arrays.copyOf(buffer, written);
            cipher.init(Cipher.DECRYPT_MODE, key, parameters);
            return new Object[] {sealed, Arrays.copyOf(buffer, cipher.doFinal(buffer, 0, written, buffer))};
        });
    }

    static Object base64(int round) {
        var encoder = List.of(Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder()).get(round % 3);
        var decoder = List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()).get(round % 3);
        byte[] encoded = encoder.encode(bytes(round + round / 3));
        if (round % 4 == 1) encoded[random.nextInt(encoded.length)] = (byte) "=-+\n\u00e9".charAt(round % 5);
        return new Object[] {encoded, decoder.decode(encoded)};
    }

    static Object sort(int round) {
        int length = round + 4;
        int[] ints = random.ints(round == 129 ? 70_000 : length, -50, round % 2 == 0 ? 50 : Integer.MAX_VALUE).toArray();
        long[] longs = random.longs(length).toArray();
        double[] doubles = new double[length];
        float[] floats = new float[length];
        for (int i = 0; i < length; i++) floats[i] = (float) (doubles[i] = i % 3 == 0 ? EDGES[random.nextInt(EDGES.length)] : random.nextGaussian());
        Arrays.sort(ints, 1, ints.length - 2);
        Arrays.sort(longs);
        Arrays.sort(doubles);
        Arrays.sort(floats, 2, length);
        return new Object[] {ints, longs, doubles, floats};
    }

    static Object wideText(int round) {
        String text = text(round + 1);
        int from = random.nextInt(text.length());
        char[] chars = new char[round + 3];
        text.getChars(from, text.length(), chars, 2);
        var builder = new StringBuilder("x".repeat(round)).append(text).append(chars, 1, round).append("\u00e9".repeat(round % 20));
        return new Object[] {
            chars, builder.toString(), text.substring(from), text.indexOf('\u0161', from), text.indexOf('a', from), text.indexOf('\uffff'),
            text.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.ISO_8859_1.encode(CharBuffer.wrap(chars)),
        };
    }
}
