package com.oracle.truffle.api;

public interface TruffleRuntimeAccess {
    TruffleRuntime getRuntime();
}
