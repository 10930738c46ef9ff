package com.oracle.truffle.api.nodes;

public class ControlFlowException extends RuntimeException {
    private static final long serialVersionUID = 1;
    public ControlFlowException() {}
}
