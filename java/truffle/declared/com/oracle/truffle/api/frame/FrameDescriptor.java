package com.oracle.truffle.api.frame;

public class FrameDescriptor {
    public FrameDescriptor() {}
    public native int getNumberOfSlots();
}
