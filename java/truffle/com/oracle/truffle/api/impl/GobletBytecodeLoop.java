package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.BytecodeOSRNode;
import com.oracle.truffle.api.nodes.Node;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The back edges of one bytecode interpreter node, each target of which can be entered in compiled code. */
final class GobletBytecodeLoop {
    /** The back edges between two looks for code. */
    private static final int INTERVAL = 1024;

    private final Map<Long, Unit> units = new ConcurrentHashMap<>();
    private final BytecodeOSRNode node;
    private int backEdges;
    private int unreported;

    private GobletBytecodeLoop(BytecodeOSRNode node) {
        this.node = node;
    }

    /** A copy of a node starts with the original's metadata. */
    static GobletBytecodeLoop of(BytecodeOSRNode node) {
        if (node.getOSRMetadata() instanceof GobletBytecodeLoop loop && loop.node == node) {
            return loop;
        }
        GobletBytecodeLoop loop = new GobletBytecodeLoop(node);
        node.setOSRMetadata(loop);
        return loop;
    }

    /** Returns whether {@link #tryEnter} is worth a call. */
    boolean count(int count) {
        unreported = (int) Math.min((long) unreported + count, Integer.MAX_VALUE);
        return unreported >= INTERVAL;
    }

    /** Returns the function's result, or null if there is no code yet. */
    Object tryEnter(long target, Object state, Runnable beforeTransfer, VirtualFrame frame) {
        backEdges = (int) Math.min((long) backEdges + unreported, Integer.MAX_VALUE);
        int count = unreported;
        unreported = 0;
        GobletCallTarget function = GobletCallTarget.around((Node) node);
        if (function == null || backEdges < function.engine.loopThreshold) {
            return null;
        }
        Unit unit = units.get(target);
        if (unit == null) {
            node.prepareOSR(target);
            unit = new Unit(function, target, state);
            unit.warm(backEdges);
            units.put(target, unit);
        }
        unit.warm(count);
        if (unit.code == null) {
            unit.compileIfHot(frame);
        }
        GobletCode code = unit.code;
        if (code == null) {
            return null;
        }
        if (beforeTransfer != null) {
            beforeTransfer.run();
        }
        return unit.enter(code, null, frame);
    }

    private final class Unit extends GobletLoopUnit {
        private final long target;
        /** Truffle promises that it is the same whenever this target is reached. */
        private final Object state;

        Unit(GobletCallTarget function, long target, Object state) {
            super(function);
            this.target = target;
            this.state = state;
        }

        @Override
        Object resume(VirtualFrame frame) {
            return node.executeOSR(frame, target, state);
        }

        @Override
        boolean prepare() {
            return function().prepare();
        }

        @Override
        public String toString() {
            return function() + " <OSR at " + target + ">";
        }
    }
}
