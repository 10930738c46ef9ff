package sip.nodes;

import com.oracle.truffle.api.Truffle;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.LoopNode;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RepeatingNode;
import com.oracle.truffle.api.profiles.BranchProfile;
import sip.runtime.Nil;

/** `while`. The runtime's `LoopNode` counts the iterations, and can move a long loop into compiled code as it runs. */
public final class While extends Expression {
    @Child private LoopNode loop;

    /** The body declares the slots from `firstSlot` up to `endSlot`. */
    public While(Expression condition, Expression body, int firstSlot, int endSlot) {
        loop = Truffle.getRuntime().createLoopNode(new Iteration(condition, body, firstSlot, endSlot));
    }

    @Override
    public Object execute(VirtualFrame frame) {
        loop.execute(frame);
        return Nil.VALUE;
    }

    private static final class Iteration extends Node implements RepeatingNode {
        @Child private Expression condition;
        @Child private Expression body;
        private final int firstSlot;
        private final int endSlot;
        private final BranchProfile broken = BranchProfile.create();

        Iteration(Expression condition, Expression body, int firstSlot, int endSlot) {
            this.condition = condition;
            this.body = body;
            this.firstSlot = firstSlot;
            this.endSlot = endSlot;
        }

        @Override
        public boolean executeRepeating(VirtualFrame frame) {
            if (!condition.isTrue(frame)) {
                return false;
            }
            try {
                body.executeVoid(frame);
                return true;
            } catch (Break.Signal signal) {
                broken.enter();
                return false;
            } finally {
                forgetVariables(frame);
            }
        }

        /** Tells the compiler that the body's variables are dead, so that it does not carry them around the loop. */
        @ExplodeLoop
        private void forgetVariables(VirtualFrame frame) {
            for (int slot = firstSlot; slot < endSlot; slot++) {
                frame.clear(slot);
            }
        }
    }
}
