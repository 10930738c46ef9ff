package com.oracle.truffle.api;

import com.oracle.truffle.api.nodes.InvalidAssumptionException;

public interface Assumption {
    void check() throws InvalidAssumptionException;
    boolean isValid();
    void invalidate();
    void invalidate(String message);
}
