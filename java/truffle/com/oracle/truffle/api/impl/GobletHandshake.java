package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.nodes.Node;

/**
 * Truffle's safepoints, by which another thread cancels a context or takes a sample. Compiled code has none of its own:
 * a thread's frames are deoptimized when it gets one, and its new frames at their entry until it has none pending.
 */
final class GobletHandshake extends ThreadLocalHandshake {
    private final ThreadLocal<TruffleSafepointImpl> current = new ThreadLocal<>();
    /** Threads share a bit if their ids are a multiple of 64 apart. It is set while any of them has one pending. */
    private static volatile long pending;
    private final int[] pendingByBit = new int[Long.SIZE];

    static boolean isPending() {
        long bits = pending;
        return CompilerDirectives.injectBranchProbability(CompilerDirectives.SLOWPATH_PROBABILITY, bits != 0)
                && (bits >>> Thread.currentThread().threadId() & 1) != 0;
    }

    private synchronized void count(Thread thread, int change) {
        int bit = (int) thread.threadId() & Long.SIZE - 1;
        pendingByBit[bit] += change;
        pending = pending & ~(1L << bit) | (pendingByBit[bit] > 0 ? 1L << bit : 0);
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
    protected void setFastPending(Thread thread) {
        count(thread, 1);
        GobletVm.deoptimize(thread);
    }

    @Override
    protected void clearFastPending() {
        count(Thread.currentThread(), -1);
    }
}
