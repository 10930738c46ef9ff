package sip.runtime;

import com.oracle.truffle.api.interop.InteropLibrary;
import com.oracle.truffle.api.interop.TruffleObject;
import com.oracle.truffle.api.library.ExportLibrary;
import com.oracle.truffle.api.library.ExportMessage;

/** The value of an expression that has no other. */
@ExportLibrary(InteropLibrary.class)
public final class Nil implements TruffleObject {
    public static final Nil VALUE = new Nil();

    private Nil() {}

    @ExportMessage
    boolean isNull() {
        return true;
    }

    @Override
    public String toString() {
        return "nil";
    }
}
