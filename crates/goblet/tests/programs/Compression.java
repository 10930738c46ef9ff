// Checks java.util.zip on heap and direct buffers.
import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.zip.*;

public class Compression {
    static final byte[] TEXT = "the quick brown fox ".repeat(500).getBytes();

    static ByteBuffer buffer(boolean direct) { return direct ? ByteBuffer.allocateDirect(20_000) : ByteBuffer.allocate(20_000); }

    public static void main(String[] args) throws Exception {
        for (Checksum sum : List.of(new CRC32(), new Adler32())) {
            sum.update(300);
            sum.update(TEXT, 3, 1000);
            sum.update(TEXT, 0, 0);
            sum.update(buffer(true).put(TEXT).flip().position(7));
            System.out.println(Long.toHexString(sum.getValue()));
        }
        for (int kinds = 0; kinds < 8; kinds++) roundTrip((kinds & 1) != 0, (kinds & 2) != 0, (kinds & 4) != 0);

        var lines = new StringBuilder();
        for (int line = 0; line < 400; line++) lines.append("line ").append(line * line % 977).append('\n');
        for (int level : new int[] {1, Deflater.DEFAULT_COMPRESSION, 9}) {
            try (var deflater = new Deflater(level)) {
                deflater.setInput(lines.toString().getBytes());
                deflater.finish();
                byte[] bytes = new byte[4000];
                System.out.println(deflater.deflate(bytes) + " bytes, " + java.util.Arrays.hashCode(bytes));
            }
        }

        var packed = new ByteArrayOutputStream();
        var deflater = new Deflater(1);
        try (var out = new DeflaterOutputStream(packed, deflater, 16, true)) {
            out.write(TEXT);
            deflater.setLevel(9);
            out.write(TEXT);
            out.flush();
            deflater.setStrategy(Deflater.HUFFMAN_ONLY);
            out.write(TEXT);
        }
        show("retuned", () -> new InflaterInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes().length);
        show("truncated", () -> new InflaterInputStream(new ByteArrayInputStream(packed.toByteArray(), 0, 40)).readAllBytes());
        try (var inflater = new Inflater()) {
            inflater.setInput(TEXT);
            show("garbage", () -> inflater.inflate(new byte[10]));
            show("consumed", inflater::getBytesRead);
        }
        show("level", () -> new Deflater(42));
    }

    static void roundTrip(boolean directPlain, boolean directPacked, boolean raw) throws Exception {
        ByteBuffer dictionary = buffer(directPlain).put("brown fox".getBytes()).flip(), packed = buffer(directPacked), plain = buffer(directPlain);
        try (var deflater = new Deflater(6, raw); var inflater = new Inflater(raw)) {
            deflater.setDictionary(dictionary.duplicate());
            deflater.setInput(buffer(directPlain).put(TEXT).flip());
            deflater.finish();
            deflater.deflate(packed);
            inflater.setInput(packed.flip());
            if (!raw) {
                System.out.print(inflater.inflate(plain) + " " + inflater.needsDictionary() + " " + inflater.getAdler() + " ");
                show("wrong dictionary", () -> { inflater.setDictionary(TEXT); return "taken"; });
            }
            inflater.setDictionary(dictionary);
            System.out.println(inflater.inflate(plain) + " " + inflater.finished() + " " + plain.flip().equals(ByteBuffer.wrap(TEXT)));
            if (!raw) System.out.println(deflater.getAdler() + " " + inflater.getAdler());
            deflater.reset();
            inflater.reset();
        }
    }

    interface Step { Object run() throws Exception; }

    static void show(String label, Step step) {
        try {
            System.out.println(label + ": " + step.run());
        } catch (Exception e) {
            System.out.println(label + ": " + e);
        }
    }
}
