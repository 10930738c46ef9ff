package sip.nodes;

import com.oracle.truffle.api.dsl.Cached;
import com.oracle.truffle.api.dsl.Fallback;
import com.oracle.truffle.api.dsl.GenerateInline;
import com.oracle.truffle.api.dsl.ReportPolymorphism;
import com.oracle.truffle.api.dsl.Specialization;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.DirectCallNode;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.IndirectCallNode;
import com.oracle.truffle.api.nodes.Node;
import java.util.List;
import sip.runtime.SipError;
import sip.runtime.SipFunction;
import sip.runtime.Values;

/** A call. Where the callee is inlined, the array of arguments and their boxes disappear. */
public final class Call extends Expression {
    @Child private Expression callee;
    @Children private final Expression[] arguments;
    @Child private Dispatch dispatch = CallFactory.DispatchNodeGen.create();

    public Call(Expression callee, List<Expression> arguments) {
        this.callee = callee;
        this.arguments = arguments.toArray(Expression[]::new);
    }

    @Override
    @ExplodeLoop
    public Object execute(VirtualFrame frame) {
        Object function = callee.execute(frame);
        Object[] values = new Object[arguments.length];
        for (int i = 0; i < arguments.length; i++) {
            values[i] = arguments[i].execute(frame);
        }
        return dispatch.execute(function, values);
    }

    /** An inline cache: up to three functions get a direct call each, which the compiler may inline. */
    @ReportPolymorphism
    @GenerateInline(false)
    abstract static class Dispatch extends Node {
        abstract Object execute(Object function, Object[] arguments);

        @Specialization(guards = {"function == known", "known.arity() == arguments.length"}, limit = "3")
        static Object direct(SipFunction function, Object[] arguments,
                @Cached("function") SipFunction known,
                @Cached("create(known.target())") DirectCallNode call) {
            return call.call(arguments);
        }

        @Specialization(guards = "function.arity() == arguments.length", replaces = "direct")
        static Object indirect(SipFunction function, Object[] arguments, @Cached IndirectCallNode call) {
            return call.call(function.target(), arguments);
        }

        @Fallback
        Object mismatch(Object function, Object[] arguments) {
            throw SipError.at(this, "cannot call %s with %d argument(s)", Values.describe(function), arguments.length);
        }
    }
}
