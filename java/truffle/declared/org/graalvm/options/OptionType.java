package org.graalvm.options;

import java.util.function.Function;

public class OptionType<T> {
    public OptionType(String name, Function<String, T> parser) {}
}
