import static java.lang.foreign.ValueLayout.*;
import static java.nio.charset.StandardCharsets.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.*;
import java.security.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.CRC32C;
import javax.crypto.*;
import javax.crypto.spec.*;

/**
 * HotSpot's intrinsics and stubs that {@link Services} does not measure, by family.
 *
 * <p>With no arguments it lists the workloads. With a name it hands that one to {@link Warm}. With {@code --quick} it
 * times, in one process, all whose names contain one of the next arguments, or else all.
 */
public class Intrinsics {
    static final int COUNT = 4096;
    static final byte[] BYTES = new byte[16 << 10];
    static final int[] INTS = new Random(1).ints(COUNT).toArray();
    static final long[] LONGS = new Random(2).longs(COUNT).toArray();
    static final double[] REALS = new Random(3).doubles(COUNT, 0.01, 20).toArray();
    static final Object[] OBJECTS = {"text", 1, 2L, new int[1], new ArrayList<>(), new Object(), new String[2], 'c'};
    static final ScopedValue<Integer> SCOPED = ScopedValue.newInstance();
    /** Each makes its workload, so that a run prepares only its own data. */
    static final Map<String, Callable<Callable<Long>>> ALL = new LinkedHashMap<>();

    interface Work {
        long run() throws Throwable;
    }

    /** A workload that runs {@code work} so many times. */
    static Callable<Long> times(int count, Work work) {
        return () -> {
            try {
                long sum = 0;
                for (int round = 0; round < count; round++) sum += work.run();
                return sum;
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        };
    }

    static void add(String name, int count, Work work) {
        ALL.put(name, () -> times(count, work));
    }

    static {
        new Random(1).nextBytes(BYTES);
        cryptography();
        bigNumbers();
        functions();
        arithmetic();
        text();
        arrays();
        objects();
        foreignCalls();
        threads();
    }

    private Intrinsics() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) ALL.keySet().forEach(System.out::println);
        else if (!args[0].equals("--quick")) Warm.measure(ALL.get(args[0]).call());
        else {
            for (String name : ALL.keySet()) {
                if (args.length == 1 || Arrays.stream(args).anyMatch(name::contains)) printFastest(name);
            }
        }
    }

    /** Prints the result and the microseconds of the fastest run, which other processes disturb least. */
    static void printFastest(String name) throws Exception {
        Callable<Long> work = ALL.get(name).call();
        long result = work.call(), fastest = Long.MAX_VALUE, end = System.nanoTime() + Long.getLong("millis", 1000) * 1_000_000;
        for (long start; (start = System.nanoTime()) < end; fastest = Math.min(fastest, System.nanoTime() - start)) result = work.call();
        System.out.println(name + " " + result + " " + fastest / 1000);
    }

    static void cryptography() {
        for (String name : List.of("SHA-1", "SHA-256", "SHA-512")) {
            ALL.put(name.toLowerCase(Locale.ROOT), () -> {
                var digest = MessageDigest.getInstance(name);
                return times(32, () -> digest.digest(BYTES)[0]);
            });
        }
        ALL.put("short-digests", () -> {
            MessageDigest[] digests = {MessageDigest.getInstance("MD5"), MessageDigest.getInstance("SHA-256"), MessageDigest.getInstance("SHA-512")};
            byte[] message = Arrays.copyOf(BYTES, 40);
            return times(1000, () -> digests[0].digest(message)[0] + digests[1].digest(message)[0] + digests[2].digest(message)[0]);
        });
        ALL.put("aes-ecb", () -> cipher("AES/ECB/NoPadding", null));
        ALL.put("aes-ctr", () -> cipher("AES/CTR/NoPadding", new IvParameterSpec(BYTES, 32, 16)));
        ALL.put("aes-cbc-both-ways", () -> cipher("AES/CBC/NoPadding", new IvParameterSpec(BYTES, 32, 16)));
        ALL.put("aes-gcm-both-ways", () -> cipher("AES/GCM/NoPadding", new GCMParameterSpec(128, BYTES, 32, 12)));
        ALL.put("x25519", () -> agreement("X25519", "X25519"));
        ALL.put("p-256", () -> agreement("EC", "ECDH"));
        ALL.put("ed25519", () -> Services.signature("Ed25519", "Ed25519"));
    }

    static Callable<Long> cipher(String transformation, java.security.spec.AlgorithmParameterSpec parameters) {
        var key = new SecretKeySpec(BYTES, 0, 32, "AES");
        byte[] secret = new byte[BYTES.length + 16], plain = new byte[BYTES.length];
        return times(32, () -> {
            var cipher = Cipher.getInstance(transformation);
            cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
            int length = cipher.doFinal(BYTES, 0, BYTES.length, secret);
            cipher.init(Cipher.DECRYPT_MODE, key, parameters);
            return cipher.doFinal(secret, 0, length, plain) + secret[100] + plain[100];
        });
    }

    static Callable<Long> agreement(String keys, String algorithm) throws Exception {
        var generator = KeyPairGenerator.getInstance(keys);
        if (keys.equals("EC")) generator.initialize(256);
        KeyPair ours = generator.generateKeyPair(), theirs = generator.generateKeyPair();
        var agreement = KeyAgreement.getInstance(algorithm);
        return times(2, () -> {
            agreement.init(ours.getPrivate());
            agreement.doPhase(theirs.getPublic(), true);
            return agreement.generateSecret().length;
        });
    }

    static void bigNumbers() {
        BigInteger x = new BigInteger(1, BYTES, 0, 256), y = new BigInteger(1, BYTES, 256, 256);
        BigInteger modulus = new BigInteger(1, BYTES, 512, 128).setBit(0);
        add("big-multiply", 500, () -> x.multiply(y).intValue());
        add("big-square", 500, () -> x.multiply(x).intValue());
        add("big-shift", 2000, () -> x.shiftLeft(77).intValue() + y.shiftRight(77).intValue());
        add("big-power", 1, () -> x.modPow(y, modulus).intValue());
    }

    /** Their last bits may differ from `java`'s, so the sums are rounded. */
    static void functions() {
        add("sin-cos", 4, () -> { double sum = 0; for (double x : REALS) sum += Math.sin(x) + Math.cos(x * 3); return (long) sum; });
        add("tan", 4, () -> { double sum = 0; for (double x : REALS) sum += Math.tan(x); return (long) sum; });
        add("exp", 8, () -> { double sum = 0; for (double x : REALS) sum += Math.exp(5 - x); return (long) sum; });
        add("log", 8, () -> { double sum = 0; for (double x : REALS) sum += Math.log(x); return (long) sum; });
        add("log10", 8, () -> { double sum = 0; for (double x : REALS) sum += Math.log10(x); return (long) sum; });
        add("pow", 4, () -> { double sum = 0; for (double x : REALS) sum += Math.pow(x, 1.3 - x / 8); return (long) sum; });
        add("tanh", 8, () -> { double sum = 0; for (double x : REALS) sum += Math.tanh(x / 4 - 2); return (long) sum; });
        add("cbrt", 8, () -> { double sum = 0; for (double x : REALS) sum += Math.cbrt(x); return (long) sum; });
    }

    static void arithmetic() {
        add("round", 32, () -> { long sum = 0; for (double x : REALS) sum += Math.round(x - 9) ^ Math.round((float) x * 7); return sum; });
        add("signs", 32, () -> { double sum = 0; for (double x : REALS) sum += Math.signum(x - 9) + Math.copySign(x, 5 - x); return (long) sum; });
        add("float-classes", 32, () -> {
            long sum = 0;
            for (long bits : LONGS) {
                double x = Double.longBitsToDouble(bits);
                sum += Double.doubleToLongBits(x) + (Double.isFinite(x) ? 1 : 0) + (Float.isInfinite(Float.intBitsToFloat((int) bits)) ? 2 : 0);
            }
            return sum;
        });
        add("float16", 32, () -> { long sum = 0; for (double x : REALS) sum += Float.floatToFloat16(Float.float16ToFloat((short) sum) * 0 + (float) x) & 0xff; return sum; });
        add("exact", 32, () -> {
            long sum = 0;
            for (int x : INTS) sum = Math.addExact(sum, Math.subtractExact(Math.multiplyExact(x >> 16, 1000), Math.addExact(x >> 2, Math.negateExact(x >> 3))));
            return sum;
        });
        add("compress-expand", 32, () -> { long sum = 0; for (long x : LONGS) sum += Long.compress(sum, x) + Integer.expand((int) sum, (int) x) + 1; return sum; });
        add("reverse", 32, () -> { long sum = 0; for (long x : LONGS) sum += Long.reverse(x ^ sum) + Integer.reverse((int) x) + Short.reverseBytes((short) x); return sum; });
        add("unsigned", 16, () -> {
            long sum = 0;
            for (long x : LONGS) sum += Long.compareUnsigned(x, sum) + Long.divideUnsigned(x, (x >>> 40) + 1) + Integer.remainderUnsigned((int) x, 1000 + (int) (x & 0xff));
            return sum;
        });
        add("characters", 16, () -> {
            long sum = 0;
            for (byte b : BYTES) sum += (Character.isDigit(b & 0xff) ? 1 : 0) + (Character.isUpperCase(b & 0xff) ? 2 : 0) + (Character.isWhitespace(b & 0xff) ? 4 : 0);
            return sum;
        });
    }

    static String letters(int length, char first) {
        var random = new Random(4);
        var text = new StringBuilder();
        while (text.length() < length) text.append((char) (first + random.nextInt(26)));
        return text.toString();
    }

    static void text() {
        for (char first : new char[] {'a', '\u0430'}) {
            String kind = first == 'a' ? "latin1-" : "utf16-";
            String text = letters(2000, first), copy = new String(text.toCharArray()), other = text.substring(0, 1999) + '!';
            String wanted = other.substring(1990);
            String[] words = new String[200];
            Arrays.setAll(words, index -> text.substring(0, 5 + index % 30) + text.substring(index, index + 3));
            add(kind + "compare", 2000, () -> text.compareTo(other));
            add(kind + "equals", 4000, () -> text.equals(copy) ? 1 : 0);
            add(kind + "find-char", 4000, () -> other.indexOf('!'));
            add(kind + "find", 500, () -> other.indexOf(wanted) + other.indexOf("!?"));
            add(kind + "words", 50, () -> {
                long sum = 0;
                for (int index = 1; index < words.length; index++) {
                    sum += words[index].compareTo(words[index - 1]) + words[index].indexOf(first + 3) + words[index].indexOf(words[index - 1].substring(3, 5));
                }
                return sum;
            });
            add(kind + "chars", 1000, () -> new String(text.toCharArray()).length());
            add(kind + "utf8", 200, () -> new String(text.getBytes(UTF_8), UTF_8).length());
        }
        ALL.put("charset-coders", () -> {
            char[] chars = letters(2000, 'a').toCharArray();
            ByteBuffer bytes = ByteBuffer.allocate(chars.length);
            return times(500, () -> {
                ISO_8859_1.newEncoder().encode(CharBuffer.wrap(chars), bytes.clear(), true);
                US_ASCII.newEncoder().encode(CharBuffer.wrap(chars), bytes.clear(), true);
                return UTF_8.newDecoder().decode(bytes.flip(), CharBuffer.wrap(chars), true).isError() ? 0 : bytes.position();
            });
        });
        add("builder-chains", 2, () -> { long sum = 0; for (int x : INTS) sum += new StringBuilder().append("key ").append(x).append(':').append("value").toString().length(); return sum; });
        ALL.put("long-scans", () -> {
            String text = letters(6 << 20, 'a') + '!';
            byte[] bytes = text.getBytes(UTF_8), same = bytes.clone();
            var checksum = new CRC32C();
            return times(1, () -> {
                checksum.reset();
                checksum.update(bytes);
                return text.indexOf('!') + text.indexOf("z!") + Arrays.mismatch(bytes, same) + Arrays.hashCode(bytes) + checksum.getValue();
            });
        });
    }

    static void arrays() {
        byte[] same = BYTES.clone();
        int[] sameInts = INTS.clone();
        add("mismatch", 500, () -> Arrays.mismatch(BYTES, same) + (Arrays.equals(BYTES, same) ? 1 : 0) + Arrays.compare(INTS, sameInts));
        add("hash-code", 200, () -> Arrays.hashCode(BYTES) + Arrays.hashCode(INTS));
        add("sort-ints", 4, () -> { int[] copy = INTS.clone(); Arrays.sort(copy); return copy[100]; });
        add("sort-longs", 4, () -> { long[] copy = LONGS.clone(); Arrays.sort(copy); return copy[100]; });
        add("sort-doubles", 4, () -> { double[] copy = REALS.clone(); Arrays.sort(copy); return (long) copy[1000]; });
        add("copy-of", 4, () -> { long sum = 0; for (int x : INTS) sum += Arrays.copyOfRange(OBJECTS, x & 3, 8).length + Arrays.copyOf(BYTES, x & 63).length; return sum; });
        ALL.put("raw-memory", () -> {
            MemorySegment memory = Arena.ofAuto().allocate(BYTES.length);
            ByteBuffer direct = ByteBuffer.allocateDirect(BYTES.length);
            return times(1, () -> {
                for (int x : INTS) {
                    memory.asSlice(x & 63, 200).fill((byte) x);
                    MemorySegment.copy(BYTES, x & 255, memory, JAVA_BYTE, 8, 100);
                    direct.put(x & 15, BYTES, 0, 40).get(0, same, 0, 0);
                }
                return memory.get(JAVA_BYTE, 20) + direct.get(16);
            });
        });
        ALL.put("raw-mismatch", () -> {
            ByteBuffer left = ByteBuffer.allocateDirect(BYTES.length).put(0, BYTES), right = ByteBuffer.wrap(BYTES);
            return times(500, () -> left.mismatch(right));
        });
    }

    static int twice(int value) {
        return 2 * value;
    }

    static void objects() {
        add("class-queries", 8, () -> {
            long sum = 0;
            for (int x : INTS) {
                Class<?> type = OBJECTS[x & 7].getClass();
                if (type.isInstance(OBJECTS[x >>> 29])) sum++;
                if (Number.class.isAssignableFrom(type) && !type.isHidden()) sum += 2;
                if (type.isArray()) sum += Array.getLength(OBJECTS[x & 7]);
                if (type.getSuperclass() == Object.class) sum += type.getModifiers();
            }
            return sum;
        });
        ALL.put("reflection", () -> {
            var method = Intrinsics.class.getDeclaredMethod("twice", int.class);
            return times(4, () -> { long sum = 0; for (int x : INTS) sum += (Integer) method.invoke(null, x) + Array.getLength(Array.newInstance(OBJECTS[x & 7].getClass(), 2)); return sum; });
        });
        ALL.put("clone", () -> {
            Date[] dates = {new Date(1), new java.sql.Time(2)};
            return times(4, () -> { long sum = 0; for (int x : INTS) sum += ((Date) dates[x & 1].clone()).getTime(); return sum; });
        });
        ALL.put("references", () -> {
            var references = Arrays.stream(OBJECTS).map(WeakReference::new).toList();
            return times(16, () -> { long sum = 0; for (int x : INTS) if (references.get(x & 7).refersTo(references.get(x >>> 29).get())) sum++; return sum; });
        });
        add("scoped-values", 2, () -> { long sum = 0; for (int x : INTS) sum += ScopedValue.where(SCOPED, x).call(() -> SCOPED.get() + SCOPED.get()); return sum; });
        add("clocks", 2, () -> { long sum = 0; for (int x : INTS) sum += Long.signum(System.nanoTime() | 1) + Long.signum(System.currentTimeMillis()); return sum; });
        add("notify", 8, () -> { for (int x : INTS) synchronized (OBJECTS[5]) { OBJECTS[5].notifyAll(); } return 0; });
    }

    @SuppressWarnings("restricted")
    static final class C {
        static final FunctionDescriptor COMPARATOR = FunctionDescriptor.of(JAVA_INT, ADDRESS.withTargetLayout(JAVA_INT), ADDRESS.withTargetLayout(JAVA_INT));
        static final MethodHandle STRNLEN = find("strnlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_LONG), Linker.Option.critical(true));
        static final MethodHandle LDEXP = find("ldexp", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT), Linker.Option.captureCallState("errno"));
        static final MethodHandle QSORT = find("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));

        private C() {}

        static MethodHandle find(String name, FunctionDescriptor shape, Linker.Option... options) {
            return Linker.nativeLinker().downcallHandle(Linker.nativeLinker().defaultLookup().findOrThrow(name), shape, options);
        }

        static int compare(MemorySegment left, MemorySegment right) {
            return Integer.compare(left.get(JAVA_INT, 0), right.get(JAVA_INT, 0));
        }

        static MemorySegment comparator() throws ReflectiveOperationException {
            var handle = MethodHandles.lookup().findStatic(C.class, "compare", COMPARATOR.toMethodType());
            return Linker.nativeLinker().upcallStub(handle, COMPARATOR, Arena.ofAuto());
        }
    }

    static void foreignCalls() {
        add("critical-downcalls", 8, () -> { long sum = 0; for (int x : INTS) sum += (long) C.STRNLEN.invokeExact(MemorySegment.ofArray(BYTES), x & 15L); return sum; });
        ALL.put("errno-downcalls", () -> {
            MemorySegment state = Arena.ofAuto().allocate(Linker.Option.captureStateLayout());
            return times(8, () -> { double sum = 0; for (int x : INTS) sum += (double) C.LDEXP.invokeExact(state, 1.5, x & 7); return (long) sum; });
        });
        ALL.put("upcalls", () -> {
            MemorySegment numbers = Arena.ofAuto().allocate(JAVA_INT, 1000), comparator = C.comparator();
            return times(1, () -> {
                MemorySegment.copy(INTS, 0, numbers, JAVA_INT, 0, 1000);
                C.QSORT.invokeExact(numbers, 1000L, 4L, comparator);
                return numbers.get(JAVA_INT, 400);
            });
        });
    }

    static void threads() {
        add("wait-notify", 1, () -> takeTurns(Thread.ofPlatform()));
        add("virtual-wait-notify", 1, () -> takeTurns(Thread.ofVirtual()));
        add("park-unpark", 1, () -> {
            var turn = new AtomicLong();
            Thread[] pair = new Thread[2];
            Arrays.setAll(pair, own -> new Thread(() -> {
                for (long next = own; next < 1000; next += 2) {
                    while (turn.get() != next) LockSupport.park();
                    turn.incrementAndGet();
                    LockSupport.unpark(pair[1 - own]);
                }
            }));
            for (Thread thread : pair) thread.start();
            for (Thread thread : pair) thread.join();
            return turn.get();
        });
        add("deep-yields", 1, () -> Services.all(Thread.ofVirtual(), 20, () -> descend(300)));
    }

    static long takeTurns(Thread.Builder builder) throws InterruptedException {
        long[] turn = new long[1];
        var players = new AtomicLong();
        Services.all(builder, 2, () -> {
            for (long next = players.getAndIncrement(); next < 1000; next += 2) {
                synchronized (turn) {
                    try {
                        while (turn[0] != next) turn.wait();
                    } catch (InterruptedException e) {
                        throw new AssertionError(e);
                    }
                    turn[0]++;
                    turn.notify();
                }
            }
        });
        return turn[0];
    }

    static String descend(int depth) {
        if (depth > 0) return descend(depth - 1).isEmpty() ? "" : OBJECTS[depth & 7].toString();
        for (int round = 0; round < 200; round++) Thread.yield();
        return "";
    }
}
