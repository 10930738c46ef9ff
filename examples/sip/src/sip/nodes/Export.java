package sip.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;
import sip.runtime.SipContext;

/** Hands the value of a whole program to the host. */
public final class Export extends Expression {
    @Child private Expression program;

    public Export(Expression program) {
        this.program = program;
    }

    @Override
    public Object execute(VirtualFrame frame) {
        return SipContext.of(this).export(program.execute(frame));
    }
}
