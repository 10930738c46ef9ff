package com.oracle.truffle.api.impl;

public class DefaultTruffleRuntime {
    public DefaultTruffleRuntime() {}
    public native <T> T getCapability(Class<T> capability);
}
