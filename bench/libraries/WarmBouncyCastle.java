import java.util.Arrays;
import java.util.List;
import org.bouncycastle.crypto.Digest;
import org.bouncycastle.crypto.digests.Blake2bDigest;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.digests.SHA3Digest;
import org.bouncycastle.crypto.engines.AESEngine;
import org.bouncycastle.crypto.modes.GCMBlockCipher;
import org.bouncycastle.crypto.params.AEADParameters;
import org.bouncycastle.crypto.params.KeyParameter;
import org.bouncycastle.math.ec.rfc8032.Ed25519;

/** Bouncy Castle encrypts, hashes and signs a message with its own code. */
final class WarmBouncyCastle {
    public static void main(String[] arguments) throws Exception {
        byte[] message = new byte[65_536], key = Arrays.copyOf(Data.text(2).getBytes("UTF-8"), 32), publicKey = new byte[32];
        Ed25519.generatePublicKey(key, 0, publicKey, 0);
        Warm.measure(() -> {
            var cipher = GCMBlockCipher.newInstance(AESEngine.newInstance());
            cipher.init(true, new AEADParameters(new KeyParameter(key), 128, new byte[12]));
            byte[] sealed = new byte[cipher.getOutputSize(message.length)];
            cipher.doFinal(sealed, cipher.processBytes(message, 0, message.length, sealed, 0));
            long sum = 0;
            for (Digest digest : List.<Digest>of(new SHA256Digest(), new SHA3Digest(256), new Blake2bDigest(256))) {
                byte[] hash = new byte[32], signature = new byte[Ed25519.SIGNATURE_SIZE];
                digest.update(sealed, 0, sealed.length);
                digest.doFinal(hash, 0);
                Ed25519.sign(key, 0, hash, 0, hash.length, signature, 0);
                if (Ed25519.verify(signature, 0, publicKey, 0, hash, 0, hash.length)) sum += Arrays.hashCode(signature);
            }
            return sum;
        });
    }
}
