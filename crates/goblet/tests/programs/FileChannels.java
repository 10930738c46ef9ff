// Checks file channels: positions, scattering, transfers, mappings and locks.
import static java.nio.channels.FileChannel.MapMode.*;
import static java.nio.file.StandardOpenOption.*;

import java.io.*;
import java.lang.foreign.Arena;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;

public class FileChannels {
    static Path root;

    static ByteBuffer bytes(String text) { return ByteBuffer.wrap(text.getBytes()); }

    /** Compiled code may go on for a while before it throws. */
    static void failsSoon(String name, Runnable access) {
        try {
            for (int attempt = 0; attempt < 100_000; attempt++) {
                access.run();
                Thread.yield();
                Arrays.toString(new int[attempt % 3]);
            }
        } catch (InternalError e) {
            System.out.println(name + ": " + e.getMessage().contains("unsafe memory access"));
        }
    }

    static long sink;

    static void truncatedMapping() throws IOException {
        Path file = Files.createTempFile("mapped", null);
        try (var channel = FileChannel.open(file, READ, WRITE, DELETE_ON_CLOSE)) {
            var buffer = channel.map(READ_WRITE, 0, 1 << 16);
            for (int index = 0; index < 5000; index++) sink += buffer.putLong(index, index).get(index);
            channel.truncate(10);
            failsSoon("load", () -> sink += buffer.get(50_000));
            failsSoon("store", () -> buffer.putLong(50_000, 1));
            failsSoon("copy", () -> buffer.get(8000, new byte[9000]));
            failsSoon("compare", () -> sink += buffer.slice(8192, 9000).mismatch(ByteBuffer.allocate(9000)));
            System.out.println(buffer.get(1));
        }
    }

    public static void main(String[] args) throws Exception {
        truncatedMapping();
        root = Files.createTempDirectory("channels").toRealPath();
        Path first = root.resolve("first"), second = root.resolve("second");
        try (var channel = FileChannel.open(first, CREATE_NEW, READ, WRITE); var other = FileChannel.open(second, CREATE, WRITE)) {
            show("gather", () -> channel.write(new ByteBuffer[] {bytes("0123"), bytes("456789")}));
            show("write at", () -> channel.write(bytes("ab"), 2) + " " + channel.position() + " " + channel.size());
            ByteBuffer[] parts = {ByteBuffer.allocate(3), ByteBuffer.allocate(9)};
            show("scatter", () -> channel.position(1).read(parts) + " " + new String(parts[0].array()));
            show("end", () -> channel.read(parts[1]) + " " + channel.read(parts[1], 100));
            show("transfer to", () -> channel.transferTo(2, 100, other) + " " + Files.readString(second));
            show("transfer from", () -> other.transferFrom(channel.position(8), 1, 2) + " " + Files.readString(second));
            try (var appending = FileChannel.open(second, APPEND)) {
                show("append", () -> channel.transferTo(0, 2, appending) + " " + Files.readString(second));
            }
            Pipe pipe = Pipe.open();
            show("to a pipe", () -> channel.transferTo(0, 4, pipe.sink()) + " " + pipe.source().read(ByteBuffer.allocate(9)));

            MappedByteBuffer shared = channel.map(READ_WRITE, 4, 5000);
            shared.put(0, (byte) 'X');
            shared.force().load();
            channel.map(PRIVATE, 0, 10).put((byte) 'Y');
            show("mapped", () -> channel.size() + " " + shared.isLoaded() + " " + Files.readString(first).substring(0, 10));
            try (Arena arena = Arena.ofConfined()) { show("segment", () -> channel.map(READ_ONLY, 2, 20, arena).getString(0)); }
            channel.force(true);

            try (FileLock lock = channel.lock(0, 10, false)) {
                show("lock", () -> lock.isValid() + " " + channel.tryLock(10, 10, true).isShared());
                show("overlap", channel::tryLock);
            }
            show("truncate", () -> channel.truncate(3).size() + " " + channel.position());
            Thread.currentThread().interrupt();
            show("interrupted", () -> channel.read(parts[1]));
            Thread.interrupted();
        }
        try (var in = Files.newInputStream(first)) { show("stream", () -> in.available() + " " + in.skip(2) + " " + in.read()); }
        try (var channel = AsynchronousFileChannel.open(first)) { show("asynchronous", channel.read(ByteBuffer.allocate(9), 1)::get); }
        show("directory", () -> Files.readAllBytes(root));
        deleteRoot();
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
