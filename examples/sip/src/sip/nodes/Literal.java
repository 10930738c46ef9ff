package sip.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;

/** A constant. Partial evaluation folds the read of the field, and then the unboxing. */
public final class Literal extends Expression {
    private final Object value;

    public Literal(Object value) {
        this.value = value;
    }

    @Override
    public Object execute(VirtualFrame frame) {
        return value;
    }
}
