package com.oracle.truffle.api.frame;

public interface Frame {
    FrameDescriptor getFrameDescriptor();
    MaterializedFrame materialize();
    void copyTo(int from, Frame destination, int to, int length);
}
