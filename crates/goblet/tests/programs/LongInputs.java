// stress: speculate deoptimize

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Intrinsics and natives cut a long input into pieces. Meanwhile another thread moves the arrays, and invalidates the
 * code that is waiting for them.
 */
public class LongInputs {
    static final int PIECE = 256 << 10, SCAN = 8 * PIECE;
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle ZERO = SITE.dynamicInvoker();
    static volatile boolean stopped;

    interface Work {
        long on(byte[] data) throws Throwable;
    }

    public static void main(String[] args) throws Throwable {
        run("copies", LongInputs::copies, PIECE, PIECE + 16, 3 * PIECE + 48);
        run("references", LongInputs::references, PIECE / 4, PIECE / 4 + 16, PIECE);
        run("memory", LongInputs::memory, 3 * PIECE + 48);
        run("text", LongInputs::text, SCAN + 16);
        run("checksums", LongInputs::checksums, PIECE + 16, SCAN + 16);
        run("digests", LongInputs::digests, PIECE, 2 * PIECE + 208);
        run("ciphers", LongInputs::ciphers, PIECE + 48);
        run("compression", LongInputs::compression, PIECE + 16);
        run("products", LongInputs::products, PIECE / 2);
        closedArena();
    }

    static void run(String name, Work work, int... lengths) throws Throwable {
        for (int round = 0; round < 250; round++) work.on(data(256));
        stopped = false;
        Thread other = Thread.ofPlatform().daemon().start(LongInputs::disturb);
        for (int length : lengths) System.out.println(name + " " + length + ": " + work.on(data(length)));
        stopped = true;
        other.join();
    }

    static void disturb() {
        try {
            for (int round = 0; !stopped; round++) {
                Thread.sleep(round);
                System.gc();
                if (round == 1) SITE.setTarget(MethodHandles.constant(int.class, 0));
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static byte[] data(int length) {
        byte[] seed = new byte[251], data = new byte[length];
        new Random(length).nextBytes(seed);
        for (int at = 0; at < length; at += seed.length) {
            System.arraycopy(seed, 0, data, at, Math.min(seed.length, length - at));
        }
        return data;
    }

    static long sum(byte[] bytes) {
        var crc = new CRC32();
        crc.update(bytes);
        return crc.getValue();
    }

    static long copies(byte[] data) throws Throwable {
        byte[] up = data.clone(), down = Arrays.copyOf(data, data.length + 1);
        System.arraycopy(up, 0, up, 5, data.length - 5);
        System.arraycopy(down, 5, down, 0, data.length - 5);
        return sum(up) * 31 + sum(down) + Arrays.mismatch(data, data.clone()) + (int) ZERO.invokeExact();
    }

    static long references(byte[] data) throws Throwable {
        Object[] boxes = new Object[data.length];
        for (int i = 0; i < data.length; i++) boxes[i] = 1000 + i;
        Object[] up = boxes.clone(), down = Arrays.copyOf(boxes, data.length + 1);
        System.arraycopy(up, 0, up, 3, data.length - 3);
        System.arraycopy(down, 3, down, 0, data.length - 3);
        Integer[] checked = new Integer[data.length];
        boxes[data.length - 9] = "refused";
        try {
            System.arraycopy(boxes, 1, checked, 0, data.length - 1);
        } catch (ArrayStoreException e) {
            checked[0] = -1;
        }
        long hash = Arrays.hashCode(up) * 31L + Arrays.hashCode(down);
        return hash * 31 + Arrays.hashCode(checked) + (int) ZERO.invokeExact();
    }

    static long memory(byte[] data) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment block = arena.allocate(data.length).copyFrom(MemorySegment.ofArray(data));
            MemorySegment.copy(block, 0, block, 7, data.length - 7);
            MemorySegment.copy(block, 9, block, 0, data.length - 9);
            int[] swapped = new int[data.length / 4];
            block.asByteBuffer().asIntBuffer().get(swapped);
            MemorySegment.ofArray(data).asSlice(3, data.length - 9).fill((byte) 7);
            return sum(block.toArray(JAVA_BYTE)) * 31 + Arrays.hashCode(swapped) + sum(data);
        }
    }

    static long text(byte[] data) {
        String plain = "a".repeat(data.length - 2) + "bc", wide = plain + '\u20ac';
        long found = plain.indexOf('c') + 3L * plain.indexOf("bc") + 5L * wide.indexOf('\u20ac') + plain.indexOf('d');
        // One match lies across the end of a piece.
        String marked = "a".repeat(data.length - 18) + "xyz\u20acaaaaa";
        found += marked.indexOf("xyz") + 7L * marked.indexOf("yz\u20ac", 1) + marked.replace('\u20ac', 'a').indexOf("axyz", 1) + wide.hashCode();
        String again = new String(plain.getBytes(UTF_8), UTF_8);
        boolean same = again.equals(plain) && new String(plain.toCharArray()).equals(plain)
                && new String(wide.toCharArray()).equals(wide) && !again.replace('c', 'd').equals(plain);
        byte[] encoded = Base64.getEncoder().encode(data);
        return (same ? found : -1) + plain.hashCode() + sum(encoded) + sum(Base64.getDecoder().decode(encoded))
                + sum(wide.getBytes(ISO_8859_1));
    }

    static long checksums(byte[] data) {
        ByteBuffer direct = ByteBuffer.allocateDirect(data.length).put(data);
        long all = 0;
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            checksum.update(data, 3, data.length - 4);
            checksum.update(direct.position(5));
            all = all * 31 + checksum.getValue();
        }
        return all;
    }

    static long digests(byte[] data) throws Throwable {
        long all = 0;
        for (String name : List.of("SHA-1", "SHA-256", "SHA-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            digest.update(data, 3, data.length - 3);
            all = all * 31 + sum(digest.digest()) + (int) ZERO.invokeExact();
        }
        return all;
    }

    static int nonces;

    static long ciphers(byte[] data) throws Throwable {
        long all = 0;
        var key = new SecretKeySpec(data, 0, 16, "AES");
        byte[] nonce = ByteBuffer.allocate(16).putInt(nonces++).array();
        for (String mode : List.of("CBC", "CTR", "GCM")) {
            var parameters = mode.equals("GCM") ? new GCMParameterSpec(128, nonce) : new IvParameterSpec(nonce);
            Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
            byte[] sealed = new byte[data.length + 32];
            int length = cipher.doFinal(data, 16, data.length - 16, sealed, 5);
            cipher.init(Cipher.DECRYPT_MODE, key, parameters);
            all = (all * 31 + sum(sealed)) * 31 + sum(cipher.doFinal(sealed, 5, length)) + (int) ZERO.invokeExact();
        }
        return all;
    }

    static long compression(byte[] data) throws Exception {
        byte[] packed = new byte[data.length + 100];
        try (var deflater = new Deflater(); var inflater = new Inflater()) {
            deflater.setInput(data);
            deflater.finish();
            int length = deflater.deflate(packed);
            inflater.setInput(ByteBuffer.allocateDirect(length).put(packed, 0, length).flip());
            ByteBuffer unpacked = ByteBuffer.allocateDirect(data.length);
            inflater.inflate(unpacked);
            return unpacked.flip().equals(ByteBuffer.wrap(data)) ? inflater.getAdler() : -1;
        }
    }

    static long products(byte[] data) {
        return new BigInteger(1, data).multiply(new BigInteger(1, Arrays.copyOf(data, 300))).hashCode();
    }

    /** A long copy reaches safepoints, at which closing the arena must not unmap the memory. */
    static void closedArena() throws InterruptedException {
        Arena arena = Arena.ofShared();
        MemorySegment block = arena.allocate(64 << 20);
        Thread copier = Thread.ofPlatform().start(() -> {
            try {
                while (true) MemorySegment.copy(block, 0, block, 8, block.byteSize() - 8);
            } catch (IllegalStateException e) {
                System.out.println("copying: " + e.getMessage());
            }
        });
        Thread.sleep(50);
        arena.close();
        copier.join();
    }
}
