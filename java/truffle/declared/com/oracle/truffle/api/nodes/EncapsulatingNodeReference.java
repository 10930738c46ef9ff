package com.oracle.truffle.api.nodes;

public class EncapsulatingNodeReference {
    public static native EncapsulatingNodeReference getCurrent();
    public native Node set(Node node);
}
