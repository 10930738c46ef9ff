package com.oracle.truffle.api.nodes;

public class InvalidAssumptionException extends Exception {
    private static final long serialVersionUID = 1;
    public InvalidAssumptionException() {}
}
