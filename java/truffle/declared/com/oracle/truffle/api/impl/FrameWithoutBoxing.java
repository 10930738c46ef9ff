package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.frame.Frame;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.MaterializedFrame;

public class FrameWithoutBoxing implements MaterializedFrame {
    public static byte INT_TAG;
    public FrameWithoutBoxing(FrameDescriptor descriptor, Object[] arguments) {}
    public native Object[] getArguments();
    public native FrameDescriptor getFrameDescriptor();
    public native FrameWithoutBoxing materialize();
    public native void copyTo(int from, Frame destination, int to, int length);
}
