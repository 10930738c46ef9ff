package com.oracle.truffle.api;

import com.oracle.truffle.api.nodes.Node;

public class TruffleSafepoint {
    public static native void poll(Node location);
}
