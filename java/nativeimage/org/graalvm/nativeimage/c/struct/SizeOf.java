package org.graalvm.nativeimage.c.struct;

import goblet.nativeimage.c.Natives;
import org.graalvm.word.PointerBase;
import org.graalvm.word.UnsignedWord;
import org.graalvm.word.WordFactory;

/** The size of what a pointer type points to. */
public final class SizeOf {
    private static final ClassValue<Integer> SIZES = new ClassValue<>() {
        @Override
        protected Integer computeValue(Class<?> type) {
            return Natives.sizeOf(type.getName());
        }
    };

    private SizeOf() {}

    public static int get(Class<? extends PointerBase> type) {
        return SIZES.get(type);
    }

    public static UnsignedWord unsigned(Class<? extends PointerBase> type) {
        return WordFactory.unsigned(get(type));
    }
}
