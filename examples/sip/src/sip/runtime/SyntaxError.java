package sip.runtime;

import com.oracle.truffle.api.exception.AbstractTruffleException;
import com.oracle.truffle.api.interop.ExceptionType;
import com.oracle.truffle.api.interop.InteropLibrary;
import com.oracle.truffle.api.library.ExportLibrary;
import com.oracle.truffle.api.library.ExportMessage;
import com.oracle.truffle.api.source.SourceSection;

/** A source that is not Sip. */
@ExportLibrary(InteropLibrary.class)
@SuppressWarnings("serial")
public final class SyntaxError extends AbstractTruffleException {
    private final SourceSection place;

    public SyntaxError(String message, SourceSection place) {
        super(message);
        this.place = place;
    }

    @ExportMessage
    ExceptionType getExceptionType() {
        return ExceptionType.PARSE_ERROR;
    }

    @ExportMessage
    boolean hasSourceLocation() {
        return true;
    }

    @ExportMessage
    SourceSection getSourceLocation() {
        return place;
    }
}
