package org.graalvm.nativeimage;

import goblet.nativeimage.c.Vm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.graalvm.nativeimage.c.function.CEntryPointLiteral;

/** The process around the program. */
public final class ProcessProperties {
    /** In the order of glibc's numbers. */
    private static final List<String> CATEGORIES = List.of("LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE",
            "LC_MONETARY", "LC_MESSAGES", "LC_ALL", "LC_PAPER", "LC_NAME", "LC_ADDRESS", "LC_TELEPHONE",
            "LC_MEASUREMENT", "LC_IDENTIFICATION");

    private ProcessProperties() {}

    public static String getExecutableName() {
        return ProcessHandle.current().info().command().orElse(null);
    }

    public static long getProcessID() {
        return ProcessHandle.current().pid();
    }

    public static long getProcessID(Process process) {
        return process.pid();
    }

    public static boolean destroy(long id) {
        return ProcessHandle.of(id).map(ProcessHandle::destroy).orElse(false);
    }

    public static boolean destroyForcibly(long id) {
        return ProcessHandle.of(id).map(ProcessHandle::destroyForcibly).orElse(false);
    }

    public static boolean isAlive(long id) {
        return ProcessHandle.of(id).map(ProcessHandle::isAlive).orElse(false);
    }

    public static int waitForProcessExit(long id) {
        return Vm.waitFor(Math.toIntExact(id));
    }

    /** The file that defines a symbol, or null. */
    public static String getObjectFile(String symbol) {
        return Vm.entryPoint(symbol) != 0 ? Vm.imageFile() : Vm.fileOf(Vm.findSymbol(null, symbol));
    }

    public static String getObjectFile(CEntryPointLiteral<?> entryPoint) {
        return Vm.imageFile();
    }

    public static String setLocale(String category, String locale) {
        if (!CATEGORIES.contains(category)) {
            throw new IllegalArgumentException("there is no locale category " + category);
        }
        return Vm.setLocale(CATEGORIES.indexOf(category), locale);
    }

    /** The first argument is the new program's name for itself. */
    public static void exec(Path file, String... arguments) {
        exec(file, arguments, null);
    }

    public static void exec(Path file, String[] arguments, Map<String, String> environment) {
        String[] variables = environment == null ? null : environment.entrySet().stream()
                .flatMap(variable -> Stream.of(variable.getKey(), variable.getValue()))
                .toArray(String[]::new);
        try {
            Vm.exec(file.toAbsolutePath().toString(), arguments, variables);
        } catch (IOException failure) {
            throw new UncheckedIOException("cannot run " + file, failure);
        }
    }

    public static String getArgumentVectorProgramName() {
        var name = new byte[getArgumentVectorBlockSize()];
        argumentBlock().get(name);
        return new String(name, Charset.defaultCharset()).split("\0", 2)[0];
    }

    /** Overwrites all arguments, as {@code ps} shows them. Returns whether the name was cut short. */
    public static boolean setArgumentVectorProgramName(String name) {
        byte[] bytes = name.getBytes(Charset.defaultCharset());
        int room = getArgumentVectorBlockSize() - 1;
        argumentBlock().put(Arrays.copyOf(bytes, room));
        return bytes.length > room;
    }

    public static int getArgumentVectorBlockSize() {
        return argumentBlock().capacity();
    }

    private static ByteBuffer argumentBlock() {
        if (ImageInfo.isSharedLibrary()) {
            throw new UnsupportedOperationException("the arguments of a process belong to its executable");
        }
        try {
            return Vm.buffer(Vm.programName(), Files.readAllBytes(Path.of("/proc/self/cmdline")).length);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
