package com.oracle.truffle.api;

public class TruffleLogger {
    public native void info(String message);
}
