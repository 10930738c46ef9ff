package com.oracle.truffle.api.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;

public class LoopNode extends Node {
    public LoopNode() {}
    public native Object execute(VirtualFrame frame);
    public native RepeatingNode getRepeatingNode();
}
