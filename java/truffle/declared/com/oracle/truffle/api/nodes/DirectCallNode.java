package com.oracle.truffle.api.nodes;

import com.oracle.truffle.api.CallTarget;

public class DirectCallNode extends Node {
    protected CallTarget callTarget;
    public DirectCallNode(CallTarget target) {}
    public native Object call(Object... arguments);
    public native boolean isInlinable();
    public native boolean isInliningForced();
    public native void forceInlining();
    public native boolean isCallTargetCloningAllowed();
    public native boolean cloneCallTarget();
    public native CallTarget getClonedCallTarget();
    public native CallTarget getCurrentCallTarget();
}
