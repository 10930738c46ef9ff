package sip.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;

/** An argument as the caller passed it. A function starts by copying each into a variable. */
public final class Argument extends Expression {
    private final int index;

    public Argument(int index) {
        this.index = index;
    }

    @Override
    public Object execute(VirtualFrame frame) {
        return frame.getArguments()[index];
    }
}
