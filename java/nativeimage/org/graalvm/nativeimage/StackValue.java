package org.graalvm.nativeimage;

import org.graalvm.word.PointerBase;

/** Memory that lasts until the calling method returns. A build gives each call in that method a block of its own. */
public final class StackValue {
    private StackValue() {}

    public static <T extends PointerBase> T get(Class<T> type) { throw notLowered(); }
    public static <T extends PointerBase> T get(int count, Class<T> type) { throw notLowered(); }
    public static <T extends PointerBase> T get(int size) { throw notLowered(); }
    public static <T extends PointerBase> T get(int count, int size) { throw notLowered(); }

    private static RuntimeException notLowered() {
        return new IllegalStateException("only a direct call in an executable or a library can get a stack value");
    }
}
