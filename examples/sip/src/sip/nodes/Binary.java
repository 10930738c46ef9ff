package sip.nodes;

import com.oracle.truffle.api.dsl.NodeChild;
import sip.runtime.SipError;
import sip.runtime.Values;

/** An operator. The generated subclass evaluates both operands and passes them to a specialization. */
@NodeChild("left")
@NodeChild("right")
abstract class Binary extends Expression {
    final SipError notIntegers(Object left, Object right) {
        return SipError.at(this, "expected integers, found %s and %s", Values.describe(left), Values.describe(right));
    }
}
