package com.oracle.truffle.api.nodes;

import java.util.List;

public class NodeUtil {
    public static native <T extends Node> T cloneNode(T node);
    public static native int countNodes(Node root);
    public static native <T> List<T> findAllNodeInstances(Node root, Class<T> type);
}
