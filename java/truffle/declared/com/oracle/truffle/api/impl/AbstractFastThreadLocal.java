package com.oracle.truffle.api.impl;

public class AbstractFastThreadLocal {
    public AbstractFastThreadLocal() {}
    public native void set(Object[] data);
    public native <C> Object[] get();
    public native <C> C fastGet(int index, Class<C> type, boolean invalidateOnNull, boolean nonNull);
}
