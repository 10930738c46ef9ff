import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.compress.compressors.CompressorStreamFactory;

/** Commons Compress packs and unpacks text with bzip2 and Snappy. */
final class WarmCommonsCompress {
    public static void main(String[] arguments) throws Exception {
        byte[] text = Data.text(600).getBytes(StandardCharsets.UTF_8);
        var factory = new CompressorStreamFactory();
        Warm.measure(() -> {
            long sum = 0;
            for (String format : List.of(CompressorStreamFactory.BZIP2, CompressorStreamFactory.SNAPPY_FRAMED)) {
                var packed = new ByteArrayOutputStream();
                try (var output = factory.createCompressorOutputStream(format, packed)) {
                    output.write(text);
                }
                try (var input = factory.createCompressorInputStream(format, new ByteArrayInputStream(packed.toByteArray()))) {
                    sum += packed.size() + Arrays.hashCode(input.readAllBytes());
                }
            }
            return sum;
        });
    }
}
