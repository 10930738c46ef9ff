package org.graalvm.options;

public class OptionKey<T> {
    public OptionKey(T initially) {}
    public OptionKey(T initially, OptionType<T> type) {}
}
