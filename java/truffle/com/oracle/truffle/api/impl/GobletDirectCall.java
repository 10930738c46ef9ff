package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.nodes.DirectCallNode;

/** A call of a known function. */
final class GobletDirectCall extends DirectCallNode {
    @CompilationFinal private GobletCallTarget callee;
    private boolean isInliningForced;
    private boolean hasConsideredSplitting;
    /** The calls in the interpreter. */
    int calls;

    GobletDirectCall(CallTarget target) {
        super(target);
        callee = (GobletCallTarget) target;
    }

    @Override
    public Object call(Object... arguments) {
        if (CompilerDirectives.inInterpreter()) {
            count();
        }
        return callee.callOrInline(this, this, arguments);
    }

    private void count() {
        if (calls == 0) {
            callee.splitting.addSite(this);
        }
        calls += calls < Integer.MAX_VALUE ? 1 : 0;
        if (callee.splitting.isWanted && !hasConsideredSplitting) {
            hasConsideredSplitting = true;
            if (callee.splitting.isWorthwhileFor(GobletCallTarget.around(this))) {
                cloneCallTarget();
            }
        }
    }

    @Override
    public boolean isInlinable() {
        return true;
    }

    @Override
    public boolean isInliningForced() {
        return isInliningForced;
    }

    @Override
    public void forceInlining() {
        isInliningForced = true;
    }

    @Override
    public boolean isCallTargetCloningAllowed() {
        return callee.splitting.isAllowed();
    }

    @Override
    @TruffleBoundary
    public boolean cloneCallTarget() {
        if (callee != callTarget || !isCallTargetCloningAllowed()) {
            return false;
        }
        GobletCallTarget copy = callee.splitting.copy();
        copy.splitting.addSite(this);
        callee = copy;
        reportReplace(this, this, "a callee was split");
        return true;
    }

    @Override
    public CallTarget getClonedCallTarget() {
        return callee == callTarget ? null : callee;
    }
}
