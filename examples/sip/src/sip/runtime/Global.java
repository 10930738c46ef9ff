package sip.runtime;

import com.oracle.truffle.api.Assumption;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;

/** What a function's name means now. Compiled code takes that for a constant, and is dropped when it changes. */
public final class Global {
    /** A name that changes more often is read anew each time, or its users would be compiled without end. */
    private static final int MAX_DEFINITIONS = 8;

    private SipFunction function;
    private Assumption unchanged = Assumption.NEVER_VALID;
    private int definitions;

    Global() {}

    /** Null until the name is defined. */
    public SipFunction function() {
        return function;
    }

    /** Valid only while {@link #function} stays the same, and is not null. */
    public Assumption unchanged() {
        return unchanged;
    }

    @TruffleBoundary
    public void define(SipFunction definition) {
        if (definition == function) {
            return;
        }
        function = definition;
        if (unchanged.isValid()) {
            unchanged.invalidate("redefined");
        }
        if (definitions < MAX_DEFINITIONS) {
            definitions++;
            unchanged = Assumption.create(definition.name());
        }
    }
}
