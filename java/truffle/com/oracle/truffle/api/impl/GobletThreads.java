package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;

/**
 * Each thread's current context, which interpreters ask for at almost every call. A thread that is in a context finds
 * its state in a small table, unless another thread has taken its place there.
 */
final class GobletThreads extends AbstractFastThreadLocal {
    private static final int TABLE_SIZE = 256;
    private static final State[] TABLE = new State[TABLE_SIZE];
    private static final ThreadLocal<State> ALL = new ThreadLocal<>();

    private static final class State {
        final Thread thread = Thread.currentThread();
        Object[] data;
    }

    private static int placeOf(Thread thread) {
        return (int) thread.threadId() & TABLE_SIZE - 1;
    }

    @Override
    public void set(Object[] data) {
        enter(data);
    }

    /** Leaves nothing of a thread in the table once it has left its contexts. */
    @TruffleBoundary
    private static void enter(Object[] data) {
        State state = ALL.get();
        if (state == null) {
            state = new State();
            ALL.set(state);
        }
        state.data = data;
        int place = placeOf(state.thread);
        if (data != null || TABLE[place] == state) {
            TABLE[place] = data == null ? null : state;
        }
    }

    @Override
    public <C> Object[] get() {
        Thread thread = Thread.currentThread();
        State state = TABLE[placeOf(thread)];
        boolean isOwn = state != null && state.thread == thread;
        return CompilerDirectives.injectBranchProbability(CompilerDirectives.FASTPATH_PROBABILITY, isOwn)
                ? state.data : search();
    }

    @TruffleBoundary
    private static Object[] search() {
        State state = ALL.get();
        return state == null ? null : state.data;
    }

    @Override
    public <C> C fastGet(int index, Class<C> type, boolean invalidateOnNull, boolean nonNull) {
        Object[] data = get();
        return data == null ? null : GobletVm.cast(data[index], type, true, nonNull, true);
    }
}
