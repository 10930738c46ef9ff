package org.graalvm.polyglot;

public enum SandboxPolicy {}
