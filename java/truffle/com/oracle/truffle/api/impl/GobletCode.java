package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import java.util.ArrayList;
import java.util.List;

/** One compilation of a unit. Its machine code is freed once this object is. */
final class GobletCode {
    /** The calls and loop iterations between two requests for better code. */
    private static final int FIRST_TIER_BUDGET = 20_000;
    /** How many of those count as one in the interpreter, when the compiler chooses. */
    private static final int FIRST_TIER_SPEEDUP = 16;
    /** Guards which code each unit runs. */
    private static final Object LOCK = new Object();

    final GobletUnit unit;
    final GobletInlining inlining;
    /** Whether it was made in a hurry, with little inlining, and counts towards being made again. */
    final boolean isFirstTier;
    private int budget = FIRST_TIER_BUDGET;
    /** The VM clears this too, if a class is loaded that the code does not expect. */
    private volatile boolean isValid = true;

    // The VM sets these.
    int entry;
    int size;
    private int compiled;
    /** Whether no frame runs it any more. */
    private volatile boolean isGone;
    String graph;

    GobletCode(GobletUnit unit, boolean inlines, boolean isFirstTier) {
        this.unit = unit;
        this.isFirstTier = isFirstTier;
        inlining = new GobletInlining(this, inlines);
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
        return isValid;
    }

    /** Makes this what the unit runs, unless something that it assumes has changed meanwhile. */
    boolean activate() {
        synchronized (LOCK) {
            if (isValid()) {
                unit.code = this;
            }
            return isValid();
        }
    }

    /** Returns whether the unit was running this code until now. */
    private boolean drop() {
        synchronized (LOCK) {
            isValid = false;
            if (unit.code != this) {
                return false;
            }
            unit.heat = 0;
            unit.code = null;
            return true;
        }
    }

    /** Returns once no frame can run on in any of this code. */
    static void invalidate(List<GobletCode> all, String reason) {
        List<GobletCode> dropped = new ArrayList<>();
        for (GobletCode code : all) {
            if (code.drop()) {
                dropped.add(code);
            }
        }
        deoptimize(all.toArray(new GobletCode[0]));
        for (GobletCode code : dropped) {
            code.unit.engine.trace("inval.", code.unit, reason);
        }
    }

    private static void deoptimize(GobletCode... all) {
        GobletVm.invalidate(all);
        for (GobletCode code : all) {
            code.isGone = true;
        }
    }

    boolean isGone() {
        return isGone;
    }

    /** The VM calls this when a frame asks to be deoptimized. {@code failedGuard} is its place, or zero. */
    private void deoptimized(String reason, boolean invalidates, long failedGuard) {
        if (failedGuard != 0) {
            GobletCompiler.noteFailedGuard(unit, failedGuard);
        }
        boolean isNews = !invalidates || drop();
        if (invalidates) {
            deoptimize(this);
        }
        if (isNews) {
            unit.engine.trace("deopt", unit, reason);
        }
    }

    /** The VM calls this before it lets a stack walk write to a frame that only exists in registers. */
    private void frameWasMaterialized() {
        invalidate(List.of(this), "a stack walk asked for a frame that it can change");
    }

    /** Whether the assumption holds. If so, this code is dropped when it no longer does. */
    @GobletVm.AtCompileTime
    boolean assume(GobletAssumption assumption) {
        return assumption.addDependent(this);
    }
}
