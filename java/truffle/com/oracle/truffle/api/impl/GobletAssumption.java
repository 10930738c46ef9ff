package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.nodes.InvalidAssumptionException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Costs nothing in compiled code, which is dropped when the assumption fails. */
final class GobletAssumption extends AbstractAssumption {
    private final boolean isPermanent;
    /** Weak, so that an assumption which outlives a context does not keep its functions. */
    private List<WeakReference<GobletCode>> dependents;

    GobletAssumption(String name) {
        this(name, false);
    }

    GobletAssumption(String name, boolean isPermanent) {
        super(name);
        this.isPermanent = isPermanent;
    }

    private boolean isConstant() {
        return CompilerDirectives.inCompiledCode() && CompilerDirectives.isPartialEvaluationConstant(this);
    }

    @Override
    public boolean isValid() {
        return isConstant() ? GobletVm.code().assume(this) : isValid;
    }

    @Override
    public void check() throws InvalidAssumptionException {
        if (!isValid()) {
            CompilerDirectives.transferToInterpreterAndInvalidate();
            throw new InvalidAssumptionException();
        }
    }

    @Override
    public void invalidate() {
        invalidate("");
    }

    @Override
    public void invalidate(String message) {
        if (!(isConstant() && hasFailedAlready()) && isValid) {
            fail(message);
        }
    }

    @GobletVm.AtCompileTime
    private boolean hasFailedAlready() {
        return !isValid;
    }

    @TruffleBoundary
    private synchronized void fail(String message) {
        if (isPermanent) {
            throw new UnsupportedOperationException("this assumption is always valid");
        }
        if (dependents != null) {
            String reason = (name == null ? "an assumption" : name)
                    + (message == null || message.isEmpty() ? "" : ": " + message);
            List<GobletCode> all = new ArrayList<>();
            for (WeakReference<GobletCode> dependent : dependents) {
                GobletCode code = dependent.get();
                if (code != null) {
                    all.add(code);
                }
            }
            GobletCode.invalidate(all, reason);
        }
        dependents = null;
        // Last, so that another thread which finds nothing left to do can rely on the code being gone.
        isValid = false;
    }

    /** Returns whether the assumption holds. */
    synchronized boolean addDependent(GobletCode code) {
        if (!isValid || isPermanent) {
            return isValid;
        }
        if (dependents == null) {
            dependents = new ArrayList<>(2);
        } else if (dependents.getLast().refersTo(code)) {
            return true;
        } else if (Integer.bitCount(dependents.size()) == 1) {
            dependents.removeIf(GobletAssumption::isGone);
        }
        dependents.add(new WeakReference<>(code));
        return true;
    }

    private static boolean isGone(WeakReference<GobletCode> dependent) {
        GobletCode code = dependent.get();
        return code == null || code.isGone();
    }
}
