//! The JDK's files inside an executable read like those on disk.

use crate::project::{Project, succeed};

const READ_EVERY_WAY: &str = r#"
    int hash(ByteBuffer buffer) { return buffer.rewind().hashCode(); }

    void main() throws Exception {
        Path home = Path.of(System.getProperty("java.home")), zones = home.resolve("conf/../lib/./tzdb.dat");
        File file = zones.toFile();
        IO.println(home.toRealPath().relativize(zones.toRealPath()) + " " + file.getCanonicalPath().endsWith("/lib/tzdb.dat"));
        IO.println(List.of(Files.size(zones), file.length(), file.isFile(), file.canRead(), file.lastModified() > 0, Files.isDirectory(home)));
        IO.println(Files.exists(home.resolve("absent")) + " " + Files.exists(zones.resolve("child")) + " " + file.list());
        try (var paths = Files.walk(home.resolve("conf/security/policy"))) { IO.println(paths.map(home::relativize).sorted().toList()); }
        IO.println(List.of(home.resolve("lib").toFile().list()).contains("modules"));
        try (var in = new FileInputStream(file)) { IO.println(in.skip(9) + " " + in.available() + " " + Arrays.hashCode(in.readAllBytes())); }
        try (var random = new RandomAccessFile(file, "r")) { random.seek(random.length() - 8); IO.println(random.readLong() + " " + random.read()); }
        Path copy = Files.copy(zones, Path.of("copy"));
        try (var channel = FileChannel.open(zones); var out = FileChannel.open(Path.of("part"), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            ByteBuffer[] parts = {ByteBuffer.allocate(7), ByteBuffer.allocateDirect(70_000)};
            IO.println(channel.read(parts) + " " + hash(parts[1]) + " " + channel.position() + " " + channel.read(parts[0].clear(), 99) + " " + hash(parts[0]));
            IO.println(hash(channel.map(FileChannel.MapMode.READ_ONLY, 5000, 80_000)) + " " + channel.tryLock(0, 9, true).isShared());
            IO.println(channel.transferTo(3, 50_000, out) + " " + Arrays.hashCode(Files.readAllBytes(Path.of("part"))) + " " + Files.mismatch(zones, copy));
        }
        Files.delete(copy);
        Files.delete(Path.of("part"));
        IO.println(new ProcessBuilder("cksum").redirectInput(file).start().inputReader().readLine());
        try (var in = Object.class.getResourceAsStream("String.class")) { IO.println(Arrays.hashCode(in.readAllBytes())); }
        IO.println(Files.size(Path.of(URI.create("jrt:/java.base/java/lang/Object.class"))));
    }"#;

#[test]
fn every_way_of_reading_gives_what_it_does_on_disk() {
    let project = Project::with_main(READ_EVERY_WAY);
    succeed(&mut project.build(&["-Xint", "-jar", "app.jar"]));
    assert_eq!(succeed(&mut project.app()), succeed(&mut project.java()));
}

#[test]
fn they_cannot_be_changed() {
    let project = Project::with_main(
        r#"void main() throws IOException {
            Path home = Path.of(System.getProperty("java.home")), zones = home.resolve("lib/tzdb.dat");
            List<Callable<?>> changes = List.of(() -> Files.writeString(zones, ""), () -> Files.deleteIfExists(zones),
                () -> Files.createDirectory(home.resolve("new")), () -> Files.setLastModifiedTime(zones, FileTime.fromMillis(1)));
            for (var change : changes)
                try { change.call(); } catch (Exception e) { IO.println(((FileSystemException) e).getReason()); }
            IO.println(Files.isWritable(zones) || zones.toFile().delete());
            IO.println(Files.getPosixFilePermissions(Files.copy(zones, Path.of("copy"))).contains(PosixFilePermission.OWNER_WRITE));
            IO.println(home.register(home.getFileSystem().newWatchService(), StandardWatchEventKinds.ENTRY_CREATE).pollEvents());
        }"#,
    );
    succeed(&mut project.build(&["-Xint", "-jar", "app.jar"]));
    assert_eq!(succeed(&mut project.app()), "Read-only file system\n".repeat(4) + "false\ntrue\n[]\n");
}
