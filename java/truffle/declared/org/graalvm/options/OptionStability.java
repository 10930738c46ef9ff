package org.graalvm.options;

public enum OptionStability { STABLE }
