package com.oracle.truffle.api.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;

public interface BytecodeOSRNode {
    Object executeOSR(VirtualFrame frame, long target, Object state);
    void prepareOSR(long target);
    Object getOSRMetadata();
    void setOSRMetadata(Object metadata);
}
