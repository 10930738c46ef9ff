package sip.nodes;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.dsl.Cached;
import com.oracle.truffle.api.dsl.NeverDefault;
import com.oracle.truffle.api.dsl.Specialization;
import sip.runtime.Global;
import sip.runtime.SipContext;
import sip.runtime.SipError;
import sip.runtime.SipFunction;

/** The names of functions. Running `fn` defines one, or redefines it for every caller, even those that are running. */
public final class Globals {
    private Globals() {}

    abstract static class Access extends Expression {
        final String name;

        Access(String name) {
            this.name = name;
        }

        @NeverDefault
        final Global lookUp() {
            return SipContext.of(this).global(name);
        }
    }

    public abstract static class Read extends Access {
        Read(String name) {
            super(name);
        }

        /** Compiles to a constant, with no check: a redefinition invalidates the assumption, and the code with it. */
        @Specialization(assumptions = "lookUp().unchanged()")
        static SipFunction stable(@Cached(value = "lookUp().function()", neverDefault = false) SipFunction function) {
            return function;
        }

        @Specialization(replaces = "stable")
        SipFunction changing(@Cached("lookUp()") Global global) {
            SipFunction function = global.function();
            if (function == null) {
                CompilerDirectives.transferToInterpreter();
                throw SipError.at(this, "`%s` is not defined", name);
            }
            return function;
        }
    }

    /** Its value is the function. */
    public abstract static class Define extends Access {
        private final SipFunction function;

        Define(SipFunction function) {
            super(function.name());
            this.function = function;
        }

        @Specialization
        SipFunction define(@Cached("lookUp()") Global global) {
            global.define(function);
            return function;
        }
    }
}
