import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZInputStream;
import org.tukaani.xz.XZOutputStream;

/** XZ for Java packs and unpacks text. */
final class WarmXz {
    public static void main(String[] arguments) throws Exception {
        byte[] text = Data.text(600).getBytes(StandardCharsets.UTF_8);
        var options = new LZMA2Options();
        options.setDictSize(1 << 16);
        Warm.measure(() -> {
            var packed = new ByteArrayOutputStream();
            try (var output = new XZOutputStream(packed, options)) {
                output.write(text);
            }
            try (var input = new XZInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
                return (long) packed.size() + Arrays.hashCode(input.readAllBytes());
            }
        });
    }
}
