package sip.runtime;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.dsl.ImplicitCast;
import com.oracle.truffle.api.dsl.TypeSystem;
import java.math.BigInteger;

/**
 * A value is a `long`, a `BigInteger` too large for one, a `boolean`, a `String`, a {@link SipFunction} or {@link Nil}.
 *
 * <p>Whatever calls into the class library is a boundary, since partial evaluation would otherwise inline all of it.
 */
@TypeSystem({long.class, boolean.class})
public abstract class Values {
    /** Called by the subclass that the annotation processor generates. */
    protected Values() {}

    /** Lets a specialization for two large integers take small ones too. */
    @ImplicitCast
    @TruffleBoundary
    public static BigInteger widen(long value) {
        return BigInteger.valueOf(value);
    }

    @TruffleBoundary
    public static Object integer(BigInteger value) {
        return value.bitLength() < Long.SIZE ? (Object) value.longValue() : value;
    }

    @TruffleBoundary
    public static String describe(Object value) {
        return value instanceof String ? "\"" + value + "\"" : value.toString();
    }
}
