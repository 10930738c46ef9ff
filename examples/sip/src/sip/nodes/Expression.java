package sip.nodes;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.dsl.TypeSystemReference;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.UnexpectedResultException;
import com.oracle.truffle.api.source.SourceSection;
import sip.runtime.SipError;
import sip.runtime.Values;
import sip.runtime.ValuesGen;

/** Everything in Sip is an expression. A parent that has seen only one type asks for that type, and gets it unboxed. */
@TypeSystemReference(Values.class)
public abstract class Expression extends Node {
    private SourceSection place;

    Expression() {}

    public abstract Object execute(VirtualFrame frame);

    public long executeLong(VirtualFrame frame) throws UnexpectedResultException {
        return ValuesGen.expectLong(execute(frame));
    }

    public boolean executeBoolean(VirtualFrame frame) throws UnexpectedResultException {
        return ValuesGen.expectBoolean(execute(frame));
    }

    /** For a parent that drops the value. */
    public void executeVoid(VirtualFrame frame) {
        execute(frame);
    }

    final boolean isTrue(VirtualFrame frame) {
        try {
            return executeBoolean(frame);
        } catch (UnexpectedResultException other) {
            CompilerDirectives.transferToInterpreter();
            throw expected("true or false", other.getResult());
        }
    }

    final SipError expected(String what, Object found) {
        return SipError.at(this, "expected %s, found %s", what, Values.describe(found));
    }

    /** Sets the token that errors and stack traces point at, unless there is one. */
    public final Expression at(SourceSection token) {
        if (place == null) {
            place = token;
        }
        return this;
    }

    @Override
    public final SourceSection getSourceSection() {
        return place;
    }
}
