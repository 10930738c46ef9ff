package com.oracle.truffle.api.frame;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.nodes.Node;

public interface FrameInstance {
    Frame getFrame(FrameAccess access);
    boolean isVirtualFrame();
    int getCompilationTier();
    boolean isCompilationRoot();
    Node getCallNode();
    CallTarget getCallTarget();

    enum FrameAccess { READ_ONLY }
}
