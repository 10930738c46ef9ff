// Checks java.io's streams, RandomAccessFile and File, with the errors that they report.
import java.io.*;
import java.nio.file.*;
import java.util.*;

public class FileStreams {
    static Path root;

    public static void main(String[] args) throws Exception {
        root = Files.createTempDirectory("streams").toRealPath();
        streams(root.resolve("data").toFile());
        randomAccess(root.resolve("random").toFile());
        files(root.toFile());
        deleteRoot();
    }

    static void streams(File file) throws IOException {
        byte[] large = new byte[3_000_000];
        new Random(1).nextBytes(large);
        try (var out = new FileOutputStream(file)) { out.write(200); out.write(large); out.getFD().sync(); }
        try (var out = new FileOutputStream(file, true)) { out.write(new byte[] {1, 2, 3, 4}, 1, 2); }
        var in = new FileInputStream(file);
        show("first", in::read);
        show("available", in::available);
        show("large", () -> Arrays.equals(large, in.readNBytes(large.length)));
        show("back", () -> in.skip(-1));
        show("rest", () -> Arrays.toString(in.readAllBytes()));
        show("end", () -> in.read() + " " + in.read(large) + " " + in.read(large, 5, 0));
        show("past the end", () -> in.skip(10) + " " + in.available());
        show("before the start", () -> in.skip(Long.MIN_VALUE));
        show("bounds", () -> in.read(large, 1, large.length));
        show("null", () -> in.read(null, 0, 1));
        in.close();
        show("closed", in::read);
        show("closed available", in::available);
        show("absent", () -> new FileInputStream(new File(file.getParent(), "absent")));
        show("directory", () -> new FileInputStream(file.getParent()));
        show("under a file", () -> new FileOutputStream(new File(file, "child")));
        try (var full = new FileOutputStream("/dev/full")) { show("full", () -> { full.write(1); return "written"; }); }
    }

    static void randomAccess(File file) throws IOException {
        show("read only", () -> new RandomAccessFile(file, "r"));
        try (var random = new RandomAccessFile(file, "rwd")) {
            random.writeLong(0x0102030405060708L);
            random.seek(20);
            random.write(9);
            show("grown", () -> random.length() + " " + random.getFilePointer());
            random.setLength(6);
            show("cut", () -> random.length() + " " + random.getFilePointer() + " " + random.read());
            random.seek(2);
            show("int", () -> Integer.toHexString(random.readInt()));
        }
        try (var random = new RandomAccessFile(file, "r")) { show("write", () -> { random.write(1); return "written"; }); }
    }

    static void files(File directory) throws IOException {
        File file = new File(directory, "two words"), sub = new File(directory, "sub"), absent = new File(sub, "absent");
        show("create", () -> file.createNewFile() + " " + file.createNewFile());
        show("create in nothing", absent::createNewFile);
        show("mkdir", () -> sub.mkdir() + " " + sub.mkdir());
        show("kinds", () -> List.of(file.isFile(), file.isDirectory(), sub.isDirectory(), absent.exists(), absent.length()));
        show("time", () -> file.setLastModified(1_234_567_890_123L) + " " + file.lastModified() + " " + absent.lastModified());
        show("execute", () -> file.canExecute() + " " + file.setExecutable(true, false) + " " + file.canExecute());
        show("read only", () -> file.setReadOnly() + " " + new TreeSet<>(Files.getPosixFilePermissions(file.toPath())));
        show("list", () -> new TreeSet<>(List.of(directory.list())) + " " + file.list());
        Files.createSymbolicLink(root.resolve("link"), Path.of("sub"));
        show("canonical", () -> new File(directory, "link/./none/../more").getCanonicalPath());
        show("rename", () -> file.renameTo(absent) + " " + file.renameTo(absent));
        show("delete", () -> sub.delete() + " " + absent.delete() + " " + sub.delete());
        show("space", () -> (directory.getTotalSpace() >= directory.getUsableSpace()) + " " + absent.getTotalSpace());
    }

    interface Step { Object run() throws Exception; }

    static void show(String label, Step step) {
        String outcome;
        try {
            outcome = String.valueOf(step.run());
        } catch (Exception e) {
            outcome = e.toString();
        }
        System.out.println(label + ": " + outcome.replace(root.toString(), "ROOT"));
    }

    static void deleteRoot() throws IOException {
        try (var paths = Files.walk(root)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) Files.delete(path);
        }
    }
}
