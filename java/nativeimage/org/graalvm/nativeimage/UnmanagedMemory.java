package org.graalvm.nativeimage;

import goblet.nativeimage.c.Memory;
import goblet.nativeimage.c.Vm;
import goblet.nativeimage.c.Word;
import org.graalvm.word.PointerBase;
import org.graalvm.word.UnsignedWord;
import org.graalvm.word.WordFactory;

/** The C library's heap. A block outlives its isolate, and C can {@code free} it. */
public final class UnmanagedMemory {
    private UnmanagedMemory() {}

    public static <T extends PointerBase> T malloc(UnsignedWord size) {
        return Word.of(Memory.reallocate(0, size.rawValue()));
    }

    public static <T extends PointerBase> T malloc(int size) {
        return malloc(WordFactory.<UnsignedWord>unsigned(size));
    }

    public static <T extends PointerBase> T calloc(UnsignedWord size) {
        T block = malloc(size);
        Memory.clear(block.rawValue(), size.rawValue());
        return block;
    }

    public static <T extends PointerBase> T calloc(int size) {
        return calloc(WordFactory.<UnsignedWord>unsigned(size));
    }

    public static <T extends PointerBase> T realloc(T block, UnsignedWord size) {
        return Word.of(Memory.reallocate(block.rawValue(), size.rawValue()));
    }

    public static void free(PointerBase block) {
        Vm.free(block.rawValue());
    }
}
