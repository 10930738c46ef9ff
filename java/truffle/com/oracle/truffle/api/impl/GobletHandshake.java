package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.nodes.Node;

/**
 * Truffle's safepoints, by which another thread cancels a context or takes a sample. Compiled code has none of its own:
 * its frames are deoptimized when a thread gets one, and new frames at their entry until none is pending.
 */
final class GobletHandshake extends ThreadLocalHandshake {
    private final ThreadLocal<TruffleSafepointImpl> current = new ThreadLocal<>();
    private static volatile int pendingThreads;

    static boolean isPending() {
        return pendingThreads > 0;
    }

    @Override
    public void poll(Node location) {
        if (isPending()) {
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
            GobletVm.deoptimizeAll();
        }
    }

    @Override
    protected synchronized void clearFastPending() {
        pendingThreads--;
    }
}
