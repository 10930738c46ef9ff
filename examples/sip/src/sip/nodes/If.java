package sip.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.UnexpectedResultException;
import com.oracle.truffle.api.profiles.CountingConditionProfile;

/** `if`, and with a constant for one branch `and` and `or`. A branch that was never taken is not compiled. */
public final class If extends Expression {
    @Child private Expression condition;
    @Child private Expression then;
    @Child private Expression otherwise;
    private final CountingConditionProfile taken = CountingConditionProfile.create();

    public If(Expression condition, Expression then, Expression otherwise) {
        this.condition = condition;
        this.then = then;
        this.otherwise = otherwise;
    }

    private boolean holds(VirtualFrame frame) {
        return taken.profile(condition.isTrue(frame));
    }

    // Each branch has a call of its own. Choosing the child first would make it a variable, which cannot be inlined.
    @Override
    public Object execute(VirtualFrame frame) {
        return holds(frame) ? then.execute(frame) : otherwise.execute(frame);
    }

    @Override
    public long executeLong(VirtualFrame frame) throws UnexpectedResultException {
        return holds(frame) ? then.executeLong(frame) : otherwise.executeLong(frame);
    }

    @Override
    public boolean executeBoolean(VirtualFrame frame) throws UnexpectedResultException {
        return holds(frame) ? then.executeBoolean(frame) : otherwise.executeBoolean(frame);
    }

    @Override
    public void executeVoid(VirtualFrame frame) {
        if (holds(frame)) {
            then.executeVoid(frame);
        } else {
            otherwise.executeVoid(frame);
        }
    }
}
