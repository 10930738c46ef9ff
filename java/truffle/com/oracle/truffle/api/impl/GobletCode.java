package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import java.util.ArrayList;
import java.util.List;

/** One compilation of a unit. Its machine code is freed once this object is. */
final class GobletCode {
    /** How many calls of first-tier code gain as much from better code as one in the interpreter, for its cost. */
    private static final float FIRST_TIER_SPEEDUP = 50;
    /** Guards which code each unit runs. */
    private static final Object LOCK = new Object();

    final GobletUnit unit;
    final GobletInlining inlining;
    /** Whether it was made in a hurry, with little inlining, and counts towards being made again. */
    final boolean isFirstTier;
    /** Whether it speculates on the types of its arguments, and on those of its calls. */
    final boolean profilesArguments;
    final boolean typesCalls;
    /** The calls and loop iterations until first-tier code asks for better. */
    private int budget;
    private long spent;
    /** The VM clears this too, if a class is loaded that the code does not expect. */
    private volatile boolean isValid = true;

    // The VM sets these.
    int entry;
    int size;
    private int compiled;
    /** Whether no frame runs it any more. */
    private volatile boolean isGone;
    String graph;

    /** While others wait for the compiler, it has no time for a second compilation of each callee. */
    GobletCode(GobletUnit unit, boolean inlines, boolean isFirstTier, boolean isBusy) {
        this.unit = unit;
        this.isFirstTier = isFirstTier;
        inlining = new GobletInlining(this, inlines);
        profilesArguments = unit.engine.profilesArguments && !isFirstTier;
        typesCalls = profilesArguments && !isBusy;
        budget = unit.engine.lastTierThreshold;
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
        spent += unit.engine.lastTierThreshold - budget;
        budget = unit.engine.lastTierThreshold;
        if (unit.engine.hasLastTier && !unit.isQueued) {
            GobletCompiler.request(unit);
        }
    }

    /** See {@link GobletUnit#work}. */
    float work() {
        return (spent + unit.engine.lastTierThreshold - budget) / FIRST_TIER_SPEEDUP;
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
