package org.graalvm.nativeimage;

/** The part of this class's API that the class library can serve. */
public final class ProcessProperties {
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
}
