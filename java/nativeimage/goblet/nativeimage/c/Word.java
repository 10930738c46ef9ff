package goblet.nativeimage.c;

import org.graalvm.word.WordBase;

/**
 * Every word, whatever its type. The verifier lets any object stand for an interface, and a build rewrites the casts
 * and calls that would notice. Null counts as zero, so a field or an element starts as it does under GraalVM. Escape
 * analysis removes most instances.
 */
public final class Word implements WordBase {
    private final long value;

    private Word(long value) {
        this.value = value;
    }

    @SuppressWarnings("unchecked")
    public static <T extends WordBase> T of(long value) {
        return (T) new Word(value);
    }

    public static long raw(WordBase word) {
        return word == null ? 0 : ((Word) word).value;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Word word && word.value == value;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(value);
    }

    @Override
    public String toString() {
        return "0x".concat(Long.toHexString(value));
    }
}
