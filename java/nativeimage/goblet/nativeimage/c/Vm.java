package goblet.nativeimage.c;

import java.io.IOException;
import java.nio.ByteBuffer;

/** The natives behind GraalVM's API. {@code jdk/src/os/native_image.rs} and {@code launcher/src/isolates} have them. */
public final class Vm {
    private Vm() {}

    public static native long createIsolate(String[] options, long reservedSize);
    public static native long attach(long isolate);
    public static native long threadIn(long isolate);
    public static native long currentThread();
    public static native long isolateOf(long thread);
    public static native void detach(long thread);
    public static native void tearDown(long thread);
    public static native long entryPoint(String name);

    public static native long findSymbol(String library, String name);
    public static native long reallocate(long block, long size);
    public static native void free(long block);
    public static native ByteBuffer buffer(long address, int size);
    public static native void pin(Object object);
    public static native void unpin(Object object);
    public static native long addressOf(Object object);
    public static native Object objectAt(long address);

    public static native void shutDown();
    public static native void dumpHeap(String file, boolean onlyLive) throws IOException;
    public static native void exec(String file, String[] arguments, String[] environment) throws IOException;
    public static native int waitFor(int child);
    public static native String setLocale(int category, String name);
    public static native long programName();
    public static native String imageFile();
    public static native String fileOf(long address);
}
