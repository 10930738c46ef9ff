package org.graalvm.options;

public interface OptionValues {
    <T> T get(OptionKey<T> key);
    boolean hasBeenSet(OptionKey<?> key);
}
