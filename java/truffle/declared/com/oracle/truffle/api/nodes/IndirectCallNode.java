package com.oracle.truffle.api.nodes;

import com.oracle.truffle.api.CallTarget;

public class IndirectCallNode extends Node {
    public IndirectCallNode() {}
    public native Object call(CallTarget target, Object... arguments);
}
