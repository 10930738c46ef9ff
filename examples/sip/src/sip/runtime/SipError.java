package sip.runtime;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.exception.AbstractTruffleException;
import com.oracle.truffle.api.nodes.Node;

/** A failure of the running program. Truffle collects its stack trace as it leaves each function. */
@SuppressWarnings("serial")
public final class SipError extends AbstractTruffleException {
    private SipError(String message, Node place) {
        super(message, place);
    }

    @TruffleBoundary
    public static SipError at(Node place, String format, Object... arguments) {
        return new SipError(format.formatted(arguments), place);
    }
}
