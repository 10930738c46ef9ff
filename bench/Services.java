import java.lang.foreign.*;
import java.lang.invoke.MethodHandle;
import java.security.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.KEM;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * The parts of the JDK that HotSpot speeds up by hand, for measuring warm speed.
 *
 * <p>With no arguments it lists the workloads. With a name it hands that one to {@link Warm}.
 */
public class Services {
    static final byte[] DATA = new byte[16 << 10];
    /** Each makes its workload, so that a run prepares only its own keys. */
    static final Map<String, Callable<Callable<Long>>> ALL = new LinkedHashMap<>();

    static {
        new Random(1).nextBytes(DATA);
        ALL.put("chacha20-poly1305", () -> cipher("ChaCha20-Poly1305", "ChaCha20", 12));
        ALL.put("aes-cbc", () -> cipher("AES/CBC/NoPadding", "AES", 16));
        ALL.put("md5", () -> digest("MD5"));
        ALL.put("sha3", () -> digest("SHA3-256"));
        ALL.put("crc32", () -> checksum(new CRC32()));
        ALL.put("crc32c", () -> checksum(new CRC32C()));
        ALL.put("adler32", () -> checksum(new Adler32()));
        ALL.put("base64", () -> Services::base64);
        ALL.put("rsa", () -> signature("RSA", "SHA256withRSA"));
        ALL.put("ecdsa", () -> signature("EC", "SHA256withECDSA"));
        ALL.put("ml-dsa", () -> signature("ML-DSA", "ML-DSA"));
        ALL.put("ml-kem", Services::encapsulation);
        ALL.put("segments", Services::segments);
        ALL.put("downcalls", () -> Downcalls::run);
        ALL.put("virtual-threads", () -> Services::virtualThreads);
        ALL.put("contended-monitors", () -> Services::contendedMonitors);
    }

    private Services() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) ALL.keySet().forEach(System.out::println);
        else Warm.measure(ALL.get(args[0]).call());
    }

    /** Runs `work` often enough that a run takes more than the timer's steps. */
    static Callable<Long> times(int count, Callable<Long> work) {
        return () -> {
            long sum = 0;
            for (int round = 0; round < count; round++) sum += work.call();
            return sum;
        };
    }

    static Callable<Long> cipher(String transformation, String algorithm, int nonceLength) {
        var key = new SecretKeySpec(DATA, 0, 32, algorithm);
        return times(32, () -> {
            var cipher = Cipher.getInstance(transformation);
            cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(DATA, 32, nonceLength));
            byte[] secret = cipher.doFinal(DATA);
            return (long) secret[secret.length - 1];
        });
    }

    static Callable<Long> digest(String algorithm) throws Exception {
        var digest = MessageDigest.getInstance(algorithm);
        return times(16, () -> (long) digest.digest(DATA)[0]);
    }

    static Callable<Long> checksum(Checksum checksum) {
        return times(256, () -> {
            checksum.reset();
            checksum.update(DATA);
            return checksum.getValue();
        });
    }

    static long base64() {
        long sum = 0;
        for (int round = 0; round < 128; round++) sum += Base64.getDecoder().decode(Base64.getEncoder().encode(DATA))[round];
        return sum;
    }

    static Callable<Long> signature(String keys, String algorithm) throws Exception {
        var pair = KeyPairGenerator.getInstance(keys).generateKeyPair();
        var signature = Signature.getInstance(algorithm);
        return () -> {
            signature.initSign(pair.getPrivate());
            signature.update(DATA, 0, 100);
            byte[] signed = signature.sign();
            signature.initVerify(pair.getPublic());
            signature.update(DATA, 0, 100);
            return signature.verify(signed) ? 1L : 0L;
        };
    }

    static Callable<Long> encapsulation() throws Exception {
        var pair = KeyPairGenerator.getInstance("ML-KEM").generateKeyPair();
        var kem = KEM.getInstance("ML-KEM");
        return times(4, () -> {
            var sent = kem.newEncapsulator(pair.getPublic()).encapsulate();
            return kem.newDecapsulator(pair.getPrivate()).decapsulate(sent.encapsulation()).equals(sent.key()) ? 1L : 0L;
        });
    }

    static Callable<Long> segments() {
        MemorySegment numbers = Arena.ofAuto().allocate(ValueLayout.JAVA_INT, 8192);
        return times(64, () -> {
            long count = numbers.byteSize() / Integer.BYTES, sum = 0;
            for (long index = 0; index < count; index++) numbers.setAtIndex(ValueLayout.JAVA_INT, index, (int) index * 3);
            for (long index = 0; index < count; index++) sum += numbers.getAtIndex(ValueLayout.JAVA_INT, index);
            return sum;
        });
    }

    @SuppressWarnings("restricted")
    static final class Downcalls {
        static final MethodHandle ABS = Linker.nativeLinker().downcallHandle(
                Linker.nativeLinker().defaultLookup().findOrThrow("abs"), FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT));

        private Downcalls() {}

        static long run() {
            try {
                long sum = 0;
                for (int number = -20_000; number < 20_000; number++) sum += (int) ABS.invokeExact(number);
                return sum;
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }
    }

    static long all(Thread.Builder builder, int count, Runnable body) throws InterruptedException {
        var threads = new ArrayList<Thread>();
        for (int index = 0; index < count; index++) threads.add(builder.start(body));
        for (Thread thread : threads) thread.join();
        return count;
    }

    static long virtualThreads() throws InterruptedException {
        return all(Thread.ofVirtual(), 1000, () -> {
            for (int round = 0; round < 10; round++) Thread.yield();
        });
    }

    static long contendedMonitors() throws InterruptedException {
        long[] total = new long[1];
        all(Thread.ofPlatform(), 4, () -> {
            for (int round = 0; round < 50_000; round++) {
                synchronized (total) {
                    total[0]++;
                }
            }
        });
        return total[0];
    }
}
