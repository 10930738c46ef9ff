package org.graalvm.word;

import goblet.nativeimage.c.Word;

/** A value as wide as an address. A build turns the calls of a word's methods into static ones. */
public interface WordBase {
    default long rawValue() { return Word.raw(this); }
}
