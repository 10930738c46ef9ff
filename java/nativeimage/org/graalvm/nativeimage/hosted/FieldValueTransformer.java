package org.graalvm.nativeimage.hosted;

/** Computes the value that a field has in the executable. */
public interface FieldValueTransformer {
    /** The receiver is null for a static field, and primitive values are boxed. */
    Object transform(Object receiver, Object originalValue);

    /** Transformers run once all hooks up to {@code beforeImageWrite} have, and must be available by then. */
    default boolean isAvailable() {
        return true;
    }
}
