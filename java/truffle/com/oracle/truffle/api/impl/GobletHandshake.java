package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.nodes.Node;

/**
 * Truffle's safepoints, by which another thread cancels a context or takes a sample. Compiled code has none of its own:
 * while any thread has one pending, it leaves to the interpreter.
 */
final class GobletHandshake extends ThreadLocalHandshake {
    private final ThreadLocal<TruffleSafepointImpl> current = new ThreadLocal<>();
    private volatile int pendingThreads;

    @Override
    public void poll(Node location) {
        if (pendingThreads > 0) {
            processHandshake(location);
        }
    }

    @Override
    public void ensureThreadInitialized() {
        current.set(getThreadState(Thread.currentThread()));
    }

    @Override
    @TruffleBoundary
    public TruffleSafepointImpl getCurrent() {
        return current.get();
    }

    @Override
    protected synchronized void setFastPending(Thread thread) {
        if (pendingThreads++ == 0) {
            GobletCode.setHandshakePending(true);
        }
    }

    @Override
    protected synchronized void clearFastPending() {
        if (--pendingThreads == 0) {
            GobletCode.setHandshakePending(false);
        }
    }
}
