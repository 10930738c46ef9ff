package org.graalvm.options;

public class OptionDescriptor {
    public static native <T> Builder newBuilder(OptionKey<T> key, String name);

    public static final class Builder {
        private Builder() {}

        public native Builder help(String help);
        public native Builder category(OptionCategory category);
        public native Builder stability(OptionStability stability);
        public native OptionDescriptor build();
    }
}
