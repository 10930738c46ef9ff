package com.oracle.truffle.api.nodes;

public class UnexpectedResultException extends Exception {
    private static final long serialVersionUID = 1;
}
