package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.BlockNode;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.NodeUtil;
import com.oracle.truffle.api.nodes.UnexpectedResultException;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;

/** A sequence of statements, which partial evaluation lays out in a row, or else calls in parts. */
final class GobletBlock<T extends Node> extends BlockNode<T> {
    private final ElementExecutor<T> executor;
    /** Null, or all elements but the last. */
    @CompilationFinal(dimensions = 1) private Part[] parts;

    GobletBlock(T[] elements, ElementExecutor<T> executor) {
        super(elements);
        this.executor = executor;
    }

    @Override
    public Node copy() {
        GobletBlock<?> copy = (GobletBlock<?>) super.copy();
        copy.parts = null;
        return copy;
    }

    /** Divides the function's large blocks. Returns whether there were any that had not been. */
    static boolean divideLarge(GobletCallTarget function) {
        boolean hasDivided = false;
        for (GobletBlock<?> block : NodeUtil.findAllNodeInstances(function.getRootNode(), GobletBlock.class)) {
            hasDivided |= function.engine.partSize > 0 && block.parts == null && block.divide(function);
        }
        return hasDivided;
    }

    private boolean divide(GobletCallTarget function) {
        T[] elements = getElements();
        List<Part> found = new ArrayList<>();
        for (int start = 0, end = 0, nodes = 0; end < elements.length - 1; ) {
            nodes += NodeUtil.countNodes(elements[end++]);
            if (nodes >= function.engine.partSize || end == elements.length - 1 && start > 0) {
                found.add(new Part(function, this, start, end));
                start = end;
                nodes = 0;
            }
        }
        if (!found.isEmpty()) {
            Part[] all = found.toArray(new Part[0]);
            VarHandle.storeStoreFence();
            parts = all;
        }
        return !found.isEmpty();
    }

    /** Some statements that are compiled on their own. They use the real frame of their function. */
    private static final class Part extends GobletUnit {
        private final GobletCallTarget function;
        private final GobletBlock<?> block;
        private final int start;
        private final int end;

        Part(GobletCallTarget function, GobletBlock<?> block, int start, int end) {
            super(function.engine);
            this.function = function;
            this.block = block;
            this.start = start;
            this.end = end;
        }

        /** The function is hot already, so a part waits only to see that it is in use. */
        @TruffleBoundary
        void call(Object frame, int argument) {
            GobletCode compiled = code;
            if (compiled == null || argument != NO_ARGUMENT) {
                block.execute((VirtualFrame) frame, start, end, argument);
                warm(1);
                compileIfHot(Math.max(1, engine.threshold / 100));
            } else {
                enter(compiled, null, frame);
            }
        }

        @Override
        Object run(Node location, Object frame) {
            block.execute((FrameWithoutBoxing) frame, start, end, NO_ARGUMENT);
            return null;
        }

        @Override
        GobletCallTarget function() {
            return function;
        }

        @Override
        boolean prepare() {
            return true;
        }

        @Override
        public String toString() {
            return function + " <statements " + start + " to " + (end - 1) + ">";
        }
    }

    @ExplodeLoop
    private void execute(VirtualFrame frame, int start, int end, int argument) {
        T[] elements = getElements();
        for (int index = start; index < end; index++) {
            executor.executeVoid(frame, elements[index], index, argument);
        }
    }

    @ExplodeLoop
    private void executeFirst(VirtualFrame frame, int count, int argument) {
        int done = 0;
        Part[] all = parts;
        if (CompilerDirectives.inCompiledCode() && all != null) {
            for (Part part : all) {
                part.call(frame, argument);
                done = part.end;
            }
        }
        execute(frame, done, count, argument);
    }

    /** Runs all elements but the last, and returns that one's index. */
    private int lead(VirtualFrame frame, int argument) {
        int last = getElements().length - 1;
        executeFirst(frame, last, argument);
        return last;
    }

    @Override
    public void executeVoid(VirtualFrame frame, int argument) {
        executeFirst(frame, getElements().length, argument);
    }

    @Override
    public Object executeGeneric(VirtualFrame frame, int argument) {
        int last = lead(frame, argument);
        return executor.executeGeneric(frame, getElements()[last], last, argument);
    }

    @Override
    public boolean executeBoolean(VirtualFrame frame, int argument) throws UnexpectedResultException {
        int last = lead(frame, argument);
        return executor.executeBoolean(frame, getElements()[last], last, argument);
    }

    @Override
    public byte executeByte(VirtualFrame frame, int argument) throws UnexpectedResultException {
        int last = lead(frame, argument);
        return executor.executeByte(frame, getElements()[last], last, argument);
    }

    @Override
    public short executeShort(VirtualFrame frame, int argument) throws UnexpectedResultException {
        int last = lead(frame, argument);
        return executor.executeShort(frame, getElements()[last], last, argument);
    }

    @Override
    public char executeChar(VirtualFrame frame, int argument) throws UnexpectedResultException {
        int last = lead(frame, argument);
        return executor.executeChar(frame, getElements()[last], last, argument);
    }

    @Override
    public int executeInt(VirtualFrame frame, int argument) throws UnexpectedResultException {
        int last = lead(frame, argument);
        return executor.executeInt(frame, getElements()[last], last, argument);
    }

    @Override
    public long executeLong(VirtualFrame frame, int argument) throws UnexpectedResultException {
        int last = lead(frame, argument);
        return executor.executeLong(frame, getElements()[last], last, argument);
    }

    @Override
    public float executeFloat(VirtualFrame frame, int argument) throws UnexpectedResultException {
        int last = lead(frame, argument);
        return executor.executeFloat(frame, getElements()[last], last, argument);
    }

    @Override
    public double executeDouble(VirtualFrame frame, int argument) throws UnexpectedResultException {
        int last = lead(frame, argument);
        return executor.executeDouble(frame, getElements()[last], last, argument);
    }
}
