package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.nodes.NodeUtil;
import com.oracle.truffle.api.nodes.RootNode;
import java.lang.ref.WeakReference;

/**
 * Gives a call its own copy of a function whose nodes have become polymorphic, so that each copy specializes for one
 * caller. If the function has only one caller, the polymorphism must come from further up.
 */
final class GobletSplitting {
    private static final int MAX_NODES = 300;
    private static final int MAX_CALLERS_UP = 5;
    /** Splits may add this many nodes for each original one, and a few for a small program. */
    private static final int GROWTH = 2;
    private static final int ALLOWANCE = 2000;

    private final GobletCallTarget function;
    /** The function that this is a copy of, or else the function itself. */
    private final GobletCallTarget original;
    /** Those that it had before it ran. */
    final int nodes;
    private RootNode uninitialized;
    /** The first call site that has run, and whether another has. */
    private WeakReference<GobletDirectCall> firstSite;
    private boolean hasSeveralSites;
    boolean isWanted;

    GobletSplitting(GobletCallTarget function, GobletCallTarget original, int nodes) {
        this.function = function;
        this.original = original == null ? function : original;
        this.nodes = nodes;
        (isSplit() ? function.engine.splitNodes : function.engine.originalNodes).addAndGet(nodes);
    }

    boolean isSplit() {
        return original != function;
    }

    boolean isAllowed() {
        return function.getRootNode().isCloningAllowed();
    }

    /** Nodes specialize as they run, so a language that cannot make fresh ones needs a copy from before that. */
    synchronized void keepUninitializedCopy() {
        RootNode root = function.getRootNode();
        if (uninitialized == null && !isSplit() && isAllowed()
                && !DefaultRuntimeAccessor.NODES.isCloneUninitializedSupported(root)) {
            uninitialized = NodeUtil.cloneNode(root);
        }
    }

    GobletCallTarget copy() {
        original.splitting.keepUninitializedCopy();
        RootNode root = DefaultRuntimeAccessor.NODES.cloneUninitialized(original, original.getRootNode(),
                original.splitting.uninitialized);
        return (GobletCallTarget) root.getCallTarget();
    }

    void addSite(GobletDirectCall site) {
        if (firstSite == null) {
            firstSite = new WeakReference<>(site);
        } else {
            hasSeveralSites |= !firstSite.refersTo(site);
        }
    }

    /** One of the function's nodes has become polymorphic. In its first call, no other caller can be the cause. */
    void reportPolymorphism() {
        if (function.engine.splits && function.calls > 1) {
            want(0);
        }
    }

    private boolean want(int distance) {
        if (!isWanted && distance <= MAX_CALLERS_UP) {
            GobletCallTarget caller = firstSite == null ? null : GobletCallTarget.around(firstSite.get());
            isWanted = hasSeveralSites || caller != null && caller.splitting.want(distance + 1);
        }
        return isWanted;
    }

    /** Whether a call in {@code caller} should get a copy now. */
    boolean isWorthwhileFor(GobletCallTarget caller) {
        GobletEngine engine = function.engine;
        boolean isAffordable = engine.splitNodes.get() + nodes <= ALLOWANCE + GROWTH * engine.originalNodes.get();
        return isAllowed() && nodes <= MAX_NODES && isAffordable && caller != null && !isAbove(caller);
    }

    /** Whether the call is recursive, as far as the chain of splits that leads to it shows. */
    private boolean isAbove(GobletCallTarget caller) {
        GobletCallTarget next = caller;
        for (int distance = 0; next != null && distance <= MAX_CALLERS_UP; distance++) {
            GobletSplitting its = next.splitting;
            if (its.original == original) {
                return true;
            }
            next = its.isSplit() && its.firstSite != null ? GobletCallTarget.around(its.firstSite.get()) : null;
        }
        return next != null;
    }
}
