package com.oracle.truffle.api;

import com.oracle.truffle.api.nodes.Node;

public interface CallTarget {
    Object call(Object... arguments);
    Object call(Node location, Object... arguments);
}
