package com.oracle.truffle.api.nodes;

import com.oracle.truffle.api.RootCallTarget;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.VirtualFrame;

public class RootNode extends Node {
    public native Object execute(VirtualFrame frame);
    public native RootCallTarget getCallTarget();
    public native FrameDescriptor getFrameDescriptor();
    public native String getName();
    public native boolean isCloningAllowed();
}
