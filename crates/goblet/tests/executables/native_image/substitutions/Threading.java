package org.graalvm.nativeimage;

/** Stands for a part of GraalVM's API that goblet lacks. */
public final class Threading {
    public static native String get(int size);
}
