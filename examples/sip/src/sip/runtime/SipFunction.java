package sip.runtime;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.interop.ArityException;
import com.oracle.truffle.api.interop.InteropLibrary;
import com.oracle.truffle.api.interop.TruffleObject;
import com.oracle.truffle.api.interop.UnsupportedMessageException;
import com.oracle.truffle.api.interop.UnsupportedTypeException;
import com.oracle.truffle.api.library.ExportLibrary;
import com.oracle.truffle.api.library.ExportMessage;

/** A function as a value. The host can call it with integers. */
@ExportLibrary(InteropLibrary.class)
public final class SipFunction implements TruffleObject {
    private final String name;
    private final int arity;
    private final CallTarget target;

    public SipFunction(String name, int arity, CallTarget target) {
        this.name = name;
        this.arity = arity;
        this.target = target;
    }

    public String name() {
        return name;
    }

    public int arity() {
        return arity;
    }

    public CallTarget target() {
        return target;
    }

    @ExportMessage
    boolean isExecutable() {
        return true;
    }

    @ExportMessage
    @TruffleBoundary
    Object execute(Object[] arguments) throws ArityException, UnsupportedTypeException {
        if (arguments.length != arity) {
            throw ArityException.create(arity, arity, arguments.length);
        }
        Object[] integers = new Object[arity];
        try {
            for (int i = 0; i < arity; i++) {
                integers[i] = Values.integer(InteropLibrary.getUncached().asBigInteger(arguments[i]));
            }
        } catch (UnsupportedMessageException notAnInteger) {
            throw UnsupportedTypeException.create(arguments, "Sip takes only integers from the host");
        }
        return SipContext.of(null).export(target.call(integers));
    }

    @Override
    public String toString() {
        return "fn " + name;
    }
}
