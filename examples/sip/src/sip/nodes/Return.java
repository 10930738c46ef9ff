package sip.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ControlFlowException;

/** `return`. In compiled code its exception never leaves the function, so it is not allocated. */
public final class Return extends Expression {
    @SuppressWarnings("serial")
    static final class Signal extends ControlFlowException {
        final Object value;

        Signal(Object value) {
            this.value = value;
        }
    }

    @Child private Expression value;

    public Return(Expression value) {
        this.value = value;
    }

    @Override
    public Object execute(VirtualFrame frame) {
        throw new Signal(value.execute(frame));
    }
}
