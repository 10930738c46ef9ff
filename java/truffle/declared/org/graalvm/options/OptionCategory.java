package org.graalvm.options;

public enum OptionCategory { EXPERT }
