package sip.nodes;

import com.oracle.truffle.api.dsl.Fallback;
import com.oracle.truffle.api.dsl.NodeChild;
import com.oracle.truffle.api.dsl.Specialization;

/** `not`. */
@NodeChild("operand")
public abstract class Not extends Expression {
    Not() {}

    @Specialization
    static boolean negate(boolean operand) {
        return !operand;
    }

    @Fallback
    boolean mismatch(Object operand) {
        throw expected("true or false", operand);
    }
}
