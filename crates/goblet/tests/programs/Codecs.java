import java.security.MessageDigest;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** Ciphers, digests, checksums and encodings that the runtime computes: every length, alignment and way to split. */
public class Codecs {
    static final Random RANDOM = new Random(5);

    /** Some inputs are all ones or all zeroes, where carries go furthest. */
    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        if (RANDOM.nextInt(4) > 0) RANDOM.nextBytes(bytes);
        else Arrays.fill(bytes, (byte) -RANDOM.nextInt(2));
        return bytes;
    }

    static int length(int round) {
        return round < 130 ? round : RANDOM.nextInt(2600);
    }

    static long chacha(int round) throws Exception {
        byte[] plain = bytes(length(round)), nonce = bytes(12);
        var key = new SecretKeySpec(bytes(32), "ChaCha20");
        var sealing = Cipher.getInstance("ChaCha20-Poly1305");
        sealing.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(nonce));
        sealing.updateAAD(bytes(round % 70));
        int split = RANDOM.nextInt(plain.length + 1);
        long hash = Arrays.hashCode(sealing.update(plain, 0, split));
        hash = 31 * hash + Arrays.hashCode(sealing.doFinal(plain, split, plain.length - split));

        // The block counter wraps around within one call.
        var stream = Cipher.getInstance("ChaCha20");
        stream.init(Cipher.ENCRYPT_MODE, key, new ChaCha20ParameterSpec(nonce, -(round % 12)));
        return 31 * hash + Arrays.hashCode(stream.doFinal(plain));
    }

    static long sums(int round) throws Exception {
        byte[] bytes = bytes(3 * length(round));
        int from = RANDOM.nextInt(Math.min(bytes.length, 70) + 1);
        var md5 = MessageDigest.getInstance("MD5");
        md5.update(bytes, 0, from);
        md5.update(bytes, from, bytes.length - from);
        long hash = Arrays.hashCode(md5.digest());
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            sum.update(bytes, 0, from);
            sum.update(bytes, from, bytes.length - from);
            hash = 31 * hash + sum.getValue();
        }
        return hash;
    }

    static long base64(int round) {
        boolean isUrl = round % 2 == 0;
        byte[] plain = bytes(length(round / 2)), text = (isUrl ? Base64.getUrlEncoder() : Base64.getEncoder()).encode(plain);
        var decoder = isUrl ? Base64.getUrlDecoder() : Base64.getDecoder();
        if (!Arrays.equals(decoder.decode(text), plain)) throw new AssertionError(round);
        long hash = Arrays.hashCode(text);
        if (text.length == 0) return hash;
        // Each byte comes up in each alphabet.
        text[RANDOM.nextInt(text.length)] = (byte) (round / 2);
        try {
            return 31 * hash + Arrays.hashCode(decoder.decode(text));
        } catch (IllegalArgumentException e) {
            return 31 * hash + e.getMessage().hashCode();
        }
    }

    public static void main(String[] args) throws Exception {
        long[] hashes = new long[3];
        for (int round = 0; round < 520; round++) {
            hashes[0] = 31 * hashes[0] + (round < 260 ? chacha(round) : 0);
            hashes[1] = 31 * hashes[1] + (round < 260 ? sums(round) : 0);
            hashes[2] = 31 * hashes[2] + base64(round);
        }
        System.out.println(Arrays.toString(hashes));
    }
}
