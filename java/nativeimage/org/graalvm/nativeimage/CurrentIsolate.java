package org.graalvm.nativeimage;

import goblet.nativeimage.c.Vm;
import goblet.nativeimage.c.Word;

/** Where the calling code runs. */
public final class CurrentIsolate {
    private CurrentIsolate() {}

    public static Isolate getIsolate() {
        return Isolates.getIsolate(getCurrentThread());
    }

    public static IsolateThread getCurrentThread() {
        return Word.of(Vm.currentThread());
    }
}
