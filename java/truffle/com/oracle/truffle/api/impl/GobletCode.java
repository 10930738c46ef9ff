package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.locks.LockSupport;

/** One compilation of a unit. Its machine code is freed once this object is. */
final class GobletCode {
    private static final int INVALID = 1;
    private static final int HANDSHAKE = 2;
    private static final int STRESS = 4;
    /** The calls and loop iterations between two requests for better code. */
    private static final int FIRST_TIER_BUDGET = 20_000;
    /** How many of those count as one in the interpreter, when the compiler chooses. */
    private static final int FIRST_TIER_SPEEDUP = 16;
    /** Every one that may be running. Its lock guards all signals. */
    private static final Set<GobletCode> ALL = Collections.newSetFromMap(new WeakHashMap<>());
    /** The signals that all code has. */
    private static int commonSignals;
    private static boolean isStressed;

    final GobletUnit unit;
    final GobletInlining inlining;
    /** Whether it was made in a hurry, with little inlining, and counts towards being made again. */
    final boolean isFirstTier;
    private int budget = FIRST_TIER_BUDGET;
    /** Running frames go on in the interpreter while this is not zero. */
    private volatile int signal;

    // The VM sets these.
    int entry;
    int size;
    String graph;

    GobletCode(GobletUnit unit, boolean inlines, boolean isFirstTier) {
        this.unit = unit;
        this.isFirstTier = isFirstTier;
        inlining = new GobletInlining(this, inlines);
        synchronized (ALL) {
            ALL.add(this);
            signal = commonSignals;
            if (!isStressed && GobletVm.deoptimizesALot()) {
                isStressed = true;
                Thread.ofPlatform().name("Truffle stress").daemon().start(GobletCode::stress);
            }
        }
    }

    /** Sends running frames to the interpreter every millisecond or two, from wherever they are. */
    private static void stress() {
        while (true) {
            setCommonSignal(STRESS, true);
            LockSupport.parkNanos(100_000);
            setCommonSignal(STRESS, false);
            LockSupport.parkNanos(1_000_000);
        }
    }

    /** Sends all running frames to the interpreter, where they reach Truffle's safepoints, or stops doing so. */
    static void setHandshakePending(boolean isPending) {
        setCommonSignal(HANDSHAKE, isPending);
    }

    private static void setCommonSignal(int bit, boolean isSet) {
        synchronized (ALL) {
            commonSignals = isSet ? commonSignals | bit : commonSignals & ~bit;
            for (GobletCode code : ALL) {
                code.signal = code.signal & INVALID | commonSignals;
            }
        }
    }

    /** Counts a loop iteration in the code that is being compiled. */
    static void countIteration() {
        if (CompilerDirectives.inCompiledCode() && GobletVm.code().isFirstTier) {
            GobletVm.code().budget--;
        }
    }

    /** The same for a call, which is also where better code is asked for. */
    static void countCall() {
        if (CompilerDirectives.inCompiledCode() && GobletVm.code().isFirstTier && GobletVm.depth() == 0) {
            GobletCode code = GobletVm.code();
            if (CompilerDirectives.injectBranchProbability(CompilerDirectives.SLOWPATH_PROBABILITY,
                    --code.budget < 0)) {
                code.promote();
            }
        }
    }

    @TruffleBoundary
    private void promote() {
        unit.warm((FIRST_TIER_BUDGET - budget) / FIRST_TIER_SPEEDUP);
        budget = FIRST_TIER_BUDGET;
        GobletCompiler.request(unit);
    }

    boolean isValid() {
        return (signal & INVALID) == 0;
    }

    /** Makes this what the unit runs, unless something that it assumes has changed meanwhile. */
    boolean activate() {
        synchronized (ALL) {
            if (isValid()) {
                unit.code = this;
            }
            return isValid();
        }
    }

    /** Returns whether the unit was running this code until now. */
    private boolean drop() {
        synchronized (ALL) {
            signal |= INVALID;
            ALL.remove(this);
            if (unit.code != this) {
                return false;
            }
            unit.heat = 0;
            unit.code = null;
            return true;
        }
    }

    void invalidate(String reason) {
        if (drop()) {
            unit.engine.trace("inval.", unit, reason);
        }
    }

    /** The VM calls this when a frame leaves of its own accord. {@code failedGuess} is its place, or zero. */
    private void left(String reason, boolean invalidates, long failedGuess) {
        if (failedGuess != 0) {
            GobletCompiler.noteFailedGuess(unit, failedGuess);
        }
        if (!invalidates || drop()) {
            unit.engine.trace("deopt", unit, reason);
        }
    }

    /** The VM calls this before it lets a stack walk write to a frame that only exists in registers. */
    private void frameWasMaterialized() {
        invalidate("a stack walk asked for a frame that it can change");
    }

    /** Whether the assumption holds. If so, this code is dropped when it no longer does. */
    @GobletVm.AtCompileTime
    boolean assume(GobletAssumption assumption) {
        return assumption.addDependent(this);
    }
}
