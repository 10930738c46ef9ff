package com.oracle.truffle.api;

import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.FrameInstanceVisitor;
import com.oracle.truffle.api.frame.MaterializedFrame;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.LoopNode;
import com.oracle.truffle.api.nodes.RepeatingNode;

public interface TruffleRuntime {
    String getName();
    <T> T getCapability(Class<T> capability);
    boolean isProfilingEnabled();
    LoopNode createLoopNode(RepeatingNode body);
    Assumption createAssumption();
    Assumption createAssumption(String name);
    VirtualFrame createVirtualFrame(Object[] arguments, FrameDescriptor descriptor);
    MaterializedFrame createMaterializedFrame(Object[] arguments);
    MaterializedFrame createMaterializedFrame(Object[] arguments, FrameDescriptor descriptor);
    <T> T iterateFrames(FrameInstanceVisitor<T> visitor, int skipped);
    void notifyTransferToInterpreter();
}
