package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.nodes.Node;

public class ThreadLocalHandshake {
    public ThreadLocalHandshake() {}
    public native void poll(Node location);
    public native void ensureThreadInitialized();
    public native TruffleSafepointImpl getCurrent();
    protected native void setFastPending(Thread thread);
    protected native void clearFastPending();
    protected native void processHandshake(Node location);
    protected native TruffleSafepointImpl getThreadState(Thread thread);

    static final class TruffleSafepointImpl {}
}
