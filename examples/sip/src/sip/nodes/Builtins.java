package sip.nodes;

import com.oracle.truffle.api.frame.VirtualFrame;
import java.util.List;
import sip.SipLanguage;
import sip.runtime.Nil;
import sip.runtime.SipContext;
import sip.runtime.SipError;
import sip.runtime.SipFunction;

/** The functions that every program starts with. They are trees like any other, so they are inlined like any other. */
public final class Builtins {
    private Builtins() {}

    public static List<SipFunction> all(SipLanguage language) {
        return List.of(unary(language, "print", new Print()), unary(language, "fail", new Fail()));
    }

    private static SipFunction unary(SipLanguage language, String name, Expression body) {
        return new SipFunction(name, 1, new FunctionRoot(language, null, name, body).getCallTarget());
    }

    private static final class Print extends Expression {
        @Override
        public Object execute(VirtualFrame frame) {
            SipContext.of(this).print(frame.getArguments()[0]);
            return Nil.VALUE;
        }
    }

    private static final class Fail extends Expression {
        @Override
        public Object execute(VirtualFrame frame) {
            throw SipError.at(this, "%s", frame.getArguments()[0]);
        }
    }
}
