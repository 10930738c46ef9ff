package sip.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ControlFlowException;

/** `break`. The interpreter throws to its loop; partial evaluation sees the throw and the catch, and leaves a jump. */
public final class Break extends Expression {
    @SuppressWarnings("serial")
    static final class Signal extends ControlFlowException {}

    private static final Signal SIGNAL = new Signal();

    /** The parser allows one only inside a loop. */
    public Break() {}

    @Override
    public Object execute(VirtualFrame frame) {
        throw SIGNAL;
    }
}
