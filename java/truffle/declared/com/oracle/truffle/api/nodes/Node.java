package com.oracle.truffle.api.nodes;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

public class Node {
    public Node() {}
    public native Node copy();
    public native Node getParent();
    public native RootNode getRootNode();
    protected native void reportReplace(Node before, Node after, CharSequence reason);

    @Retention(RetentionPolicy.RUNTIME)
    public @interface Child {}
}
