package sip.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.UnexpectedResultException;
import java.util.List;

/** Expressions in order. Its value is the last one's. */
public final class Block extends Expression {
    @Children private final Expression[] leading;
    @Child private Expression last;

    private Block(List<Expression> steps) {
        leading = steps.subList(0, steps.size() - 1).toArray(Expression[]::new);
        last = steps.getLast();
    }

    public static Expression of(List<Expression> steps) {
        return steps.size() == 1 ? steps.getFirst() : new Block(steps);
    }

    /** Unrolled, so that each step is a constant and its `executeVoid` is inlined. */
    @ExplodeLoop
    private void runLeading(VirtualFrame frame) {
        for (Expression step : leading) {
            step.executeVoid(frame);
        }
    }

    @Override
    public Object execute(VirtualFrame frame) {
        runLeading(frame);
        return last.execute(frame);
    }

    @Override
    public long executeLong(VirtualFrame frame) throws UnexpectedResultException {
        runLeading(frame);
        return last.executeLong(frame);
    }

    @Override
    public boolean executeBoolean(VirtualFrame frame) throws UnexpectedResultException {
        runLeading(frame);
        return last.executeBoolean(frame);
    }

    @Override
    public void executeVoid(VirtualFrame frame) {
        runLeading(frame);
        last.executeVoid(frame);
    }
}
