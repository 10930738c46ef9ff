package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.BlockNode;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.UnexpectedResultException;

/** A sequence of statements, which partial evaluation lays out in a row. */
final class GobletBlock<T extends Node> extends BlockNode<T> {
    private final ElementExecutor<T> executor;

    GobletBlock(T[] elements, ElementExecutor<T> executor) {
        super(elements);
        this.executor = executor;
    }

    @ExplodeLoop
    private void executeFirst(VirtualFrame frame, int count, int argument) {
        T[] elements = getElements();
        for (int index = 0; index < count; index++) {
            executor.executeVoid(frame, elements[index], index, argument);
        }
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
