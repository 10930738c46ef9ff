// Checks java.nio.file: attributes, links, listings, copies, stores and watching.
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardWatchEventKinds.*;

import java.io.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.time.Instant;
import java.util.*;

public class FileTrees {
    static Path root;

    public static void main(String[] args) throws Exception {
        root = Files.createTempDirectory("trees").toRealPath();
        Path file = Files.writeString(root.resolve("file"), "text".repeat(50_000)), sub = root.resolve("a/b");
        show("directories", () -> Files.createDirectories(sub));
        show("again", () -> Files.createDirectory(sub));
        show("absent", () -> Files.size(sub.resolve("absent")));
        show("not empty", () -> Files.deleteIfExists(sub.getParent()));
        show("not a directory", () -> Files.list(file));
        show("under a file", () -> Files.createFile(file.resolve("child")));

        Path link = Files.createSymbolicLink(root.resolve("link"), Path.of("a/../file"));
        show("link", () -> Files.readSymbolicLink(link) + " " + link.toRealPath() + " " + Files.isRegularFile(link, NOFOLLOW_LINKS));
        show("not a link", () -> Files.readSymbolicLink(file));
        show("hard link", () -> Files.isSameFile(Files.createLink(sub.resolve("hard"), file), link) + " " + Files.getAttribute(file, "unix:nlink"));

        Files.setLastModifiedTime(file, FileTime.from(Instant.parse("2001-02-03T04:05:06.789012345Z")));
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-----"));
        Path copy = Files.copy(file, sub.resolve("copy"), StandardCopyOption.COPY_ATTRIBUTES);
        var attributes = Files.readAttributes(copy, PosixFileAttributes.class);
        show("copy", () -> Files.mismatch(file, copy) + " " + attributes.lastModifiedTime() + " " + PosixFilePermissions.toString(attributes.permissions()));
        var principals = root.getFileSystem().getUserPrincipalLookupService();
        show("owner", () -> Files.setOwner(copy, attributes.owner()) + " " + attributes.owner().getName().equals(System.getProperty("user.name")));
        show("group", () -> principals.lookupPrincipalByGroupName("root") + " " + principals.lookupPrincipalByName("root"));
        show("nobody", () -> principals.lookupPrincipalByName("no such user"));
        show("move", () -> Files.move(copy, root.resolve("moved"), StandardCopyOption.ATOMIC_MOVE));
        show("walk", () -> { try (var paths = Files.walk(root)) { return paths.map(root::relativize).sorted().toList(); } });
        try (var stream = (SecureDirectoryStream<Path>) Files.newDirectoryStream(root)) {
            show("relative", () -> stream.getFileAttributeView(Path.of("moved"), BasicFileAttributeView.class).readAttributes().size());
            stream.move(Path.of("moved"), stream, Path.of("gone"));
            stream.deleteFile(Path.of("gone"));
        }
        show("store", () -> Files.getFileStore(Path.of("/proc")).type() + " " + (Files.getFileStore(root).getTotalSpace() > 0));

        try (var watcher = root.getFileSystem().newWatchService()) {
            sub.register(watcher, ENTRY_CREATE, ENTRY_DELETE);
            Files.delete(Files.createFile(sub.resolve("brief")));
            for (int seen = 0; seen < 2; ) {
                WatchKey key = watcher.take();
                for (var event : key.pollEvents()) System.out.println(seen++ + " " + event.kind() + " " + event.context());
                key.reset();
            }
            show("watch a file", () -> file.register(watcher, ENTRY_CREATE));
        }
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
