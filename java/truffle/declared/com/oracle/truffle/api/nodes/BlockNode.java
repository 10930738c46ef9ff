package com.oracle.truffle.api.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;

public class BlockNode<T extends Node> extends Node {
    public static final int NO_ARGUMENT = 0;
    public BlockNode(T[] elements) {}
    public native T[] getElements();
    public native void executeVoid(VirtualFrame frame, int argument);
    public native Object executeGeneric(VirtualFrame frame, int argument);
    public native boolean executeBoolean(VirtualFrame frame, int argument) throws UnexpectedResultException;
    public native byte executeByte(VirtualFrame frame, int argument) throws UnexpectedResultException;
    public native short executeShort(VirtualFrame frame, int argument) throws UnexpectedResultException;
    public native char executeChar(VirtualFrame frame, int argument) throws UnexpectedResultException;
    public native int executeInt(VirtualFrame frame, int argument) throws UnexpectedResultException;
    public native long executeLong(VirtualFrame frame, int argument) throws UnexpectedResultException;
    public native float executeFloat(VirtualFrame frame, int argument) throws UnexpectedResultException;
    public native double executeDouble(VirtualFrame frame, int argument) throws UnexpectedResultException;

    public interface ElementExecutor<T extends Node> {
        void executeVoid(VirtualFrame frame, T node, int index, int argument);
        Object executeGeneric(VirtualFrame frame, T node, int index, int argument);
        boolean executeBoolean(VirtualFrame frame, T node, int index, int argument) throws UnexpectedResultException;
        byte executeByte(VirtualFrame frame, T node, int index, int argument) throws UnexpectedResultException;
        short executeShort(VirtualFrame frame, T node, int index, int argument) throws UnexpectedResultException;
        char executeChar(VirtualFrame frame, T node, int index, int argument) throws UnexpectedResultException;
        int executeInt(VirtualFrame frame, T node, int index, int argument) throws UnexpectedResultException;
        long executeLong(VirtualFrame frame, T node, int index, int argument) throws UnexpectedResultException;
        float executeFloat(VirtualFrame frame, T node, int index, int argument) throws UnexpectedResultException;
        double executeDouble(VirtualFrame frame, T node, int index, int argument) throws UnexpectedResultException;
    }
}
