package org.graalvm.nativeimage;

import goblet.nativeimage.c.Vm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Acts on the current isolate as a whole. */
public final class VMRuntime {
    private VMRuntime() {}

    /** GraalVM runs its start-up hooks here. An isolate of goblet's has done all that by its first call. */
    public static void initialize() {}

    /** Runs the shutdown hooks, which tearing an isolate down does not. */
    public static void shutdown() {
        Vm.shutDown();
    }

    public static void dumpHeap(String file, boolean onlyLive) throws IOException {
        Path path = Path.of(file).toAbsolutePath();
        Path whole = path.resolveSibling(path.getFileName() + "." + System.nanoTime());
        Vm.dumpHeap(whole.toString(), onlyLive);
        Files.move(whole, path, StandardCopyOption.ATOMIC_MOVE);
    }
}
