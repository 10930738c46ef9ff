package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.nodes.DirectCallNode;
import com.oracle.truffle.api.nodes.Node;
import java.lang.invoke.VarHandle;

/** A call of a known function. */
final class GobletDirectCall extends DirectCallNode {
    @CompilationFinal private GobletCallTarget callee;
    private boolean isInliningForced;
    private boolean hasConsideredSplitting;
    /** The calls in the interpreter. */
    int calls;
    private Class<?>[] argumentTypes;
    private Class<?> resultType;
    @CompilationFinal private GobletTypedEntry entry;

    GobletDirectCall(CallTarget target) {
        super(target);
        callee = (GobletCallTarget) target;
    }

    @Override
    public Object call(Object... arguments) {
        if (CompilerDirectives.inInterpreter()) {
            count();
            profile(arguments);
            return profile(callee.call(this, arguments));
        }
        if (callee.isInlinedAt(this)) {
            return callee.invoke(this, arguments);
        }
        if (!(CompilerDirectives.inCompiledCode() && CompilerDirectives.isPartialEvaluationConstant(this)
                && GobletVm.code().typesCalls && chooseEntry())) {
            return callee.call(this, arguments);
        }
        GobletTypedEntry chosen = entry;
        GobletTypes.speculate(chosen.types, arguments);
        if (CompilerDirectives.inInterpreter()) {
            return call(arguments);
        }
        try {
            return chosen.call(this, arguments);
        } catch (GobletTypedEntry.OtherResult other) {
            CompilerDirectives.transferToInterpreterAndInvalidate();
            return profile(other.value);
        }
    }

    private void profile(Object[] arguments) {
        Class<?>[] widened = GobletTypes.widen(argumentTypes, arguments);
        if (widened != argumentTypes) {
            VarHandle.storeStoreFence();
            argumentTypes = widened;
        }
    }

    private Object profile(Object result) {
        if (!GobletTypes.fits(resultType, result)) {
            resultType = GobletTypes.widen(resultType, result);
        }
        return result;
    }

    /** Returns whether there is an {@link #entry}. It only ever changes to another. */
    @GobletVm.AtCompileTime
    private boolean chooseEntry() {
        Class<?>[] types = argumentTypes;
        Class<?> result = resultType == null || !callee.engine.profilesResults ? GobletTypes.ANY : resultType;
        boolean isKnown = types != null && types != GobletTypes.VARIED && !callee.isAbandoned;
        GobletTypedEntry found = isKnown ? callee.typedEntry(types, result) : null;
        if (found != null) {
            entry = found;
        }
        return found != null;
    }

    @Override
    public Node copy() {
        GobletDirectCall copy = (GobletDirectCall) super.copy();
        copy.argumentTypes = null;
        copy.resultType = null;
        return copy;
    }

    private void count() {
        if (calls == 0) {
            callee.splitting.addSite(this);
        }
        calls += calls < Integer.MAX_VALUE ? 1 : 0;
        if (callee.splitting.isWanted && !hasConsideredSplitting && !GobletCompiler.isSwamped()) {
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
