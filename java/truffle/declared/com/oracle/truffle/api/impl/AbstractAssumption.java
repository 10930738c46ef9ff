package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.Assumption;

public abstract class AbstractAssumption implements Assumption {
    protected Object name;
    protected volatile boolean isValid;
    public AbstractAssumption(Object name) {}
}
