import java.io.*;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.*;

/** java.io, java.nio and java.util.zip, in the empty folder that the program starts in. */
public class FilesAndArchives {
    static void attempt(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (Exception e) {
            System.out.println(e);
        }
    }

    static void streams() throws IOException {
        try (var out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream("data.bin")))) {
            out.writeUTF("text");
            out.writeLong(-2);
            out.write(new byte[20_000]);
        }
        try (var file = new RandomAccessFile("data.bin", "rw")) {
            System.out.println(file.readUTF() + " " + file.readLong() + " " + file.getFilePointer() + " " + file.length());
            file.setLength(16);
            file.seek(15);
            file.write(200);
        }
        try (var in = new FileInputStream("data.bin")) {
            System.out.println(in.skip(15) + " " + in.available() + " " + in.read() + " " + in.read());
        }
        var file = new File("data.bin");
        System.out.println(file.isFile() + " " + file.renameTo(new File("moved.bin")) + " " + file.delete() + " " + System.in.read());
        attempt(() -> new FileInputStream(file));
    }

    static void paths() throws IOException {
        Path notes = Files.createDirectories(Path.of("a/b")).resolve("notes.txt");
        Files.write(notes, List.of("one", "two"));
        Files.writeString(notes, "three\n", StandardOpenOption.APPEND);
        Files.setLastModifiedTime(notes, FileTime.fromMillis(1_000_000_000_000L));
        Files.setPosixFilePermissions(notes, PosixFilePermissions.fromString("rw-r-----"));
        Path link = Files.createSymbolicLink(Path.of("link"), notes);
        Path copy = Files.copy(link, Path.of("a/copy.txt"), StandardCopyOption.COPY_ATTRIBUTES);
        System.out.println(Files.readAllLines(link) + " " + Files.readSymbolicLink(link) + " " + Files.getLastModifiedTime(copy) + " "
                + PosixFilePermissions.toString(Files.getPosixFilePermissions(copy)) + " " + Files.isSameFile(link.toRealPath(), notes));
        try (var channel = FileChannel.open(copy, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            channel.write(ByteBuffer.allocateDirect(8).order(ByteOrder.LITTLE_ENDIAN).putInt(0x21454e4f).flip());
            channel.map(FileChannel.MapMode.READ_WRITE, 4, 3).force().put(1, (byte) 'W');
        }
        System.out.println(Files.readAllLines(copy));
        attempt(() -> Files.size(Path.of("absent")));
        attempt(() -> Files.createFile(notes));
        attempt(() -> Files.deleteIfExists(Path.of("a")));
        try (var all = Files.walk(Path.of("."))) {
            System.out.println(all.sorted().toList());
        }
    }

    static void archives() throws IOException {
        byte[] text = "the quick brown fox ".repeat(5000).getBytes();
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            checksum.update(text, 3, 70_001);
            checksum.update(7);
            System.out.println(checksum.getValue());
        }
        var packed = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(packed)) {
            out.write(text);
        }
        System.out.println((packed.size() < 1000) + " " + Arrays.equals(text, new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes()));
        try (var out = new ZipOutputStream(new FileOutputStream("test.zip"))) {
            for (String name : List.of("first.txt", "folder/second.txt")) {
                out.putNextEntry(new ZipEntry(name));
                out.write(text, 0, name.length() * 100);
            }
        }
        try (var zip = new ZipFile("test.zip")) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                System.out.println(entry + " " + entry.getCrc() + " " + zip.getInputStream(entry).readAllBytes().length);
            }
        }
        try (var zip = FileSystems.newFileSystem(Path.of("test.zip"))) {
            System.out.println(Files.readString(zip.getPath("folder/second.txt")).substring(0, 9));
        }
        attempt(() -> new ZipFile("moved.bin"));
        attempt(() -> new InflaterInputStream(new ByteArrayInputStream(text)).read());
    }

    public static void main(String[] args) throws IOException {
        streams();
        paths();
        archives();
    }
}
