package org.graalvm.word;

/** A word that is an address. */
public interface PointerBase extends ComparableWord {
    default boolean isNull() { return rawValue() == 0; }
    default boolean isNonNull() { return rawValue() != 0; }
}
