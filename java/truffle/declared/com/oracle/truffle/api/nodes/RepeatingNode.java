package com.oracle.truffle.api.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;

public interface RepeatingNode {
    Object BREAK_LOOP_STATUS = null;
    boolean executeRepeating(VirtualFrame frame);
    Object executeRepeatingWithValue(VirtualFrame frame);
    boolean shouldContinue(Object status);
}
