package org.graalvm.word;

import goblet.nativeimage.c.Word;

/** Makes words. */
public final class WordFactory {
    private WordFactory() {}

    public static <T extends WordBase> T zero() { return Word.of(0); }
    public static <T extends PointerBase> T nullPointer() { return Word.of(0); }
    public static <T extends PointerBase> T pointer(long address) { return Word.of(address); }
    public static <T extends UnsignedWord> T unsigned(long value) { return Word.of(value); }
    public static <T extends UnsignedWord> T unsigned(int value) { return Word.of(Integer.toUnsignedLong(value)); }
    public static <T extends SignedWord> T signed(long value) { return Word.of(value); }
    public static <T extends SignedWord> T signed(int value) { return Word.of(value); }
}
