package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.frame.Frame;
import com.oracle.truffle.api.frame.FrameInstance;
import com.oracle.truffle.api.frame.FrameInstanceVisitor;
import com.oracle.truffle.api.nodes.Node;

/** A guest frame that the VM has found on the current thread's stack. */
final class GobletFrameInstance implements FrameInstance {
    // The flags in an id.
    private static final int COMPILED = 1;
    private static final int INLINED = 2;
    private static final int VIRTUAL = 4;

    private final long id;
    private final GobletCallTarget target;
    private final Node callNode;

    private GobletFrameInstance(long id, GobletCallTarget target, Node callNode) {
        this.id = id;
        this.target = target;
        this.callNode = callNode;
    }

    /** Most visitors stop early, so the batches start small. */
    static <T> T iterate(FrameInstanceVisitor<T> visitor, int skipped) {
        Node callNode = null;
        for (int first = 0, room = 16; ; first += room, room *= 2) {
            Object[] nodes = new Object[2 * room];
            long[] ids = new long[room];
            int count = GobletVm.listFrames(first, nodes, ids);
            for (int index = 0; index < count; index++) {
                FrameInstance frame =
                        new GobletFrameInstance(ids[index], (GobletCallTarget) nodes[2 * index], callNode);
                T result = first + index < skipped ? null : visitor.visitFrame(frame);
                if (result != null) {
                    return result;
                }
                // A frame knows the node that called it, which is where the next one waits.
                callNode = (Node) nodes[2 * index + 1];
            }
            if (count < room) {
                return null;
            }
        }
    }

    @Override
    @TruffleBoundary
    public Frame getFrame(FrameAccess access) {
        if (!(GobletVm.frameAt(id, target, access != FrameAccess.READ_ONLY) instanceof Frame frame)) {
            throw new IllegalStateException("the frame of " + target + " is no longer on this thread's stack");
        }
        // Code that has borrowed the frame does so no more once it counts as materialized.
        return access == FrameAccess.READ_ONLY ? new ReadOnlyFrame(frame) : frame.materialize();
    }

    @Override
    public boolean isVirtualFrame() {
        return (id & VIRTUAL) != 0;
    }

    @Override
    public int getCompilationTier() {
        return (id & COMPILED) == 0 ? 0 : GobletCompiler.TIER;
    }

    @Override
    public boolean isCompilationRoot() {
        return (id & INLINED) == 0;
    }

    @Override
    public Node getCallNode() {
        return callNode;
    }

    @Override
    public CallTarget getCallTarget() {
        return target;
    }
}
