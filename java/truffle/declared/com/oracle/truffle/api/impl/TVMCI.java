package com.oracle.truffle.api.impl;

public class TVMCI {
    public TVMCI() {}
    protected native Accessor.RuntimeSupport createRuntimeSupport(Object permission);
}
