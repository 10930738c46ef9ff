package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.TruffleSafepoint;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.LoopNode;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RepeatingNode;
import com.oracle.truffle.api.nodes.RootNode;

/** A guest loop. It counts its iterations in the interpreter, and moves into compiled code once it is hot. */
final class GobletLoop extends LoopNode {
    /** How many iterations are reported at once. */
    private static final int BATCH = 128;
    /** What one run in compiled code counts for, so that the loops around it get hot too. */
    private static final int COMPILED_RUN = 512;
    /** What the compiled loop returns when it has ended up in the interpreter. */
    private static final Object INTERRUPTED = new Object();

    /** Whether a class only says whether to go on, so that compiled code needs no status objects. */
    private static final ClassValue<Boolean> IS_PLAIN = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            try {
                return type.getMethod("executeRepeatingWithValue",
                        VirtualFrame.class).getDeclaringClass() == RepeatingNode.class
                        && type.getMethod("shouldContinue", Object.class).getDeclaringClass() == RepeatingNode.class
                        && type.getMethod("initialLoopStatus").getDeclaringClass() == RepeatingNode.class;
            } catch (NoSuchMethodException | LinkageError unknown) {
                return false;
            }
        }
    };

    @Child private RepeatingNode body;
    @CompilationFinal private Class<?> plainClass;
    private Unit unit;

    GobletLoop(RepeatingNode body) {
        this.body = body;
    }

    @Override
    public RepeatingNode getRepeatingNode() {
        return body;
    }

    @Override
    public Node copy() {
        GobletLoop copy = (GobletLoop) super.copy();
        copy.unit = null;
        return copy;
    }

    @Override
    public Object execute(VirtualFrame frame) {
        Object status = CompilerDirectives.inCompiledCode() ? runCompiled(frame) : INTERRUPTED;
        return CompilerDirectives.inInterpreter() && status == INTERRUPTED ? interpret(frame) : status;
    }

    private Object runCompiled(VirtualFrame frame) {
        if (body.getClass() == plainClass) {
            while (body.executeRepeating(frame)) {
                if (CompilerDirectives.inInterpreter()) {
                    return INTERRUPTED;
                }
                GobletCode.countIteration();
            }
            return RepeatingNode.BREAK_LOOP_STATUS;
        }
        while (true) {
            Object status = body.executeRepeatingWithValue(frame);
            if (!body.shouldContinue(status)) {
                return status;
            }
            if (CompilerDirectives.inInterpreter()) {
                return INTERRUPTED;
            }
            GobletCode.countIteration();
        }
    }

    private Object interpret(VirtualFrame frame) {
        Unit own = unit == null ? createUnit() : unit;
        int iterations = 0;
        try {
            while (true) {
                TruffleSafepoint.poll(this);
                GobletCode code = own == null ? null : own.code;
                Object status = code == null ? body.executeRepeatingWithValue(frame) : own.enter(code, null, frame);
                iterations += code == null ? 1 : COMPILED_RUN;
                if (status != INTERRUPTED && !body.shouldContinue(status)) {
                    return status;
                }
                if (iterations >= BATCH) {
                    report(this, iterations);
                    iterations = 0;
                    if (own != null) {
                        own.compileIfHot(frame);
                    }
                }
            }
        } finally {
            report(this, iterations);
        }
    }

    private Unit createUnit() {
        GobletCallTarget function = GobletCallTarget.around(this);
        plainClass = IS_PLAIN.get(body.getClass()) ? body.getClass() : null;
        unit = function == null ? null : new Unit(function);
        return unit;
    }

    /** Warms the loops and the function around a node. */
    static void report(Node source, int iterations) {
        for (Node node = source; node != null; node = node.getParent()) {
            if (node instanceof GobletLoop loop && loop.unit != null) {
                loop.unit.warm(iterations);
            } else if (node instanceof RootNode && GobletCallTarget.around(node) instanceof GobletCallTarget function) {
                function.warm(iterations);
            }
        }
    }

    private final class Unit extends GobletLoopUnit {
        Unit(GobletCallTarget function) {
            super(function);
        }

        @Override
        Object resume(VirtualFrame frame) {
            return runCompiled(frame);
        }

        @Override
        boolean prepare() {
            return true;
        }

        @Override
        public String toString() {
            return function() + " <OSR>";
        }
    }
}
