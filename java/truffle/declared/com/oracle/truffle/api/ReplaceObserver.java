package com.oracle.truffle.api;

import com.oracle.truffle.api.nodes.Node;

public interface ReplaceObserver {
    boolean nodeReplaced(Node before, Node after, CharSequence reason);
}
