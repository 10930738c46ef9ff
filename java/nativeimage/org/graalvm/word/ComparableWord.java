package org.graalvm.word;

/** A word that can be tested for equality. */
public interface ComparableWord extends WordBase {
    default boolean equal(ComparableWord other) { return rawValue() == other.rawValue(); }
    default boolean notEqual(ComparableWord other) { return rawValue() != other.rawValue(); }
}
