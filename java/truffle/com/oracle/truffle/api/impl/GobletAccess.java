package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.TruffleRuntime;
import com.oracle.truffle.api.TruffleRuntimeAccess;

/** What Truffle finds when it looks for a runtime. The VM defines it once the other classes have linked. */
final class GobletAccess implements TruffleRuntimeAccess {
    GobletAccess() {
        GobletLoopUnit.checkFrames();
    }

    @Override
    public TruffleRuntime getRuntime() {
        return new GobletRuntime();
    }
}
