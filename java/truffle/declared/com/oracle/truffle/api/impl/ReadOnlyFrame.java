package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.frame.Frame;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.MaterializedFrame;

public class ReadOnlyFrame implements Frame {
    public ReadOnlyFrame(Frame frame) {}
    public native FrameDescriptor getFrameDescriptor();
    public native MaterializedFrame materialize();
    public native void copyTo(int from, Frame destination, int to, int length);
}
