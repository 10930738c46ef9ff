package org.graalvm.word;

import goblet.nativeimage.c.Word;

/** A word that is an unsigned number. An {@code int} operand is widened with its sign, as under GraalVM. */
public interface UnsignedWord extends ComparableWord {
    default UnsignedWord not() { return Word.of(~rawValue()); }

    default UnsignedWord add(UnsignedWord other) { return Word.of(rawValue() + other.rawValue()); }
    default UnsignedWord subtract(UnsignedWord other) { return Word.of(rawValue() - other.rawValue()); }
    default UnsignedWord multiply(UnsignedWord other) { return Word.of(rawValue() * other.rawValue()); }
    default UnsignedWord shiftLeft(UnsignedWord other) { return Word.of(rawValue() << other.rawValue()); }
    default UnsignedWord and(UnsignedWord other) { return Word.of(rawValue() & other.rawValue()); }
    default UnsignedWord or(UnsignedWord other) { return Word.of(rawValue() | other.rawValue()); }
    default UnsignedWord xor(UnsignedWord other) { return Word.of(rawValue() ^ other.rawValue()); }
    default boolean equal(UnsignedWord other) { return rawValue() == other.rawValue(); }
    default boolean notEqual(UnsignedWord other) { return rawValue() != other.rawValue(); }
    default UnsignedWord unsignedDivide(UnsignedWord other) {
        return Word.of(Long.divideUnsigned(rawValue(), other.rawValue()));
    }
    default UnsignedWord unsignedRemainder(UnsignedWord other) {
        return Word.of(Long.remainderUnsigned(rawValue(), other.rawValue()));
    }
    default UnsignedWord unsignedShiftRight(UnsignedWord other) { return Word.of(rawValue() >>> other.rawValue()); }
    default boolean belowThan(UnsignedWord other) { return Long.compareUnsigned(rawValue(), other.rawValue()) < 0; }
    default boolean belowOrEqual(UnsignedWord other) {
        return Long.compareUnsigned(rawValue(), other.rawValue()) <= 0;
    }
    default boolean aboveThan(UnsignedWord other) { return Long.compareUnsigned(rawValue(), other.rawValue()) > 0; }
    default boolean aboveOrEqual(UnsignedWord other) {
        return Long.compareUnsigned(rawValue(), other.rawValue()) >= 0;
    }

    default UnsignedWord add(int other) { return Word.of(rawValue() + other); }
    default UnsignedWord subtract(int other) { return Word.of(rawValue() - other); }
    default UnsignedWord multiply(int other) { return Word.of(rawValue() * other); }
    default UnsignedWord shiftLeft(int other) { return Word.of(rawValue() << other); }
    default UnsignedWord and(int other) { return Word.of(rawValue() & other); }
    default UnsignedWord or(int other) { return Word.of(rawValue() | other); }
    default UnsignedWord xor(int other) { return Word.of(rawValue() ^ other); }
    default boolean equal(int other) { return rawValue() == other; }
    default boolean notEqual(int other) { return rawValue() != other; }
    default UnsignedWord unsignedDivide(int other) { return Word.of(Long.divideUnsigned(rawValue(), other)); }
    default UnsignedWord unsignedRemainder(int other) { return Word.of(Long.remainderUnsigned(rawValue(), other)); }
    default UnsignedWord unsignedShiftRight(int other) { return Word.of(rawValue() >>> other); }
    default boolean belowThan(int other) { return Long.compareUnsigned(rawValue(), other) < 0; }
    default boolean belowOrEqual(int other) { return Long.compareUnsigned(rawValue(), other) <= 0; }
    default boolean aboveThan(int other) { return Long.compareUnsigned(rawValue(), other) > 0; }
    default boolean aboveOrEqual(int other) { return Long.compareUnsigned(rawValue(), other) >= 0; }
}
