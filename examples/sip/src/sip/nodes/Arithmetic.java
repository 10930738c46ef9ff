package sip.nodes;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.dsl.Fallback;
import com.oracle.truffle.api.dsl.Specialization;
import java.math.BigInteger;
import sip.runtime.SipError;
import sip.runtime.Values;

/** Integers have no limit. An operator works on `long`s until one overflows, and then rewrites itself for `BigInteger`s. */
public final class Arithmetic {
    private Arithmetic() {}

    /** Also joins text with any value. */
    public abstract static class Add extends Binary {
        Add() {}

        @Specialization(rewriteOn = ArithmeticException.class)
        static long small(long left, long right) {
            return Math.addExact(left, right);
        }

        @Specialization(replaces = "small")
        @TruffleBoundary
        static Object large(BigInteger left, BigInteger right) {
            return Values.integer(left.add(right));
        }

        @Specialization(guards = "isText(left) || isText(right)")
        @TruffleBoundary
        static String join(Object left, Object right) {
            return left.toString() + right;
        }

        static boolean isText(Object value) {
            return value instanceof String;
        }

        @Fallback
        Object mismatch(Object left, Object right) {
            throw notIntegers(left, right);
        }
    }

    public abstract static class Subtract extends Binary {
        Subtract() {}

        @Specialization(rewriteOn = ArithmeticException.class)
        static long small(long left, long right) {
            return Math.subtractExact(left, right);
        }

        @Specialization(replaces = "small")
        @TruffleBoundary
        static Object large(BigInteger left, BigInteger right) {
            return Values.integer(left.subtract(right));
        }

        @Fallback
        Object mismatch(Object left, Object right) {
            throw notIntegers(left, right);
        }
    }

    public abstract static class Multiply extends Binary {
        Multiply() {}

        @Specialization(rewriteOn = ArithmeticException.class)
        static long small(long left, long right) {
            return Math.multiplyExact(left, right);
        }

        @Specialization(replaces = "small")
        @TruffleBoundary
        static Object large(BigInteger left, BigInteger right) {
            return Values.integer(left.multiply(right));
        }

        @Fallback
        Object mismatch(Object left, Object right) {
            throw notIntegers(left, right);
        }
    }

    /** Rounds towards zero. */
    public abstract static class Divide extends Binary {
        Divide() {}

        @Specialization(guards = "right != 0", rewriteOn = ArithmeticException.class)
        static long small(long left, long right) {
            return Math.divideExact(left, right);
        }

        @Specialization
        @TruffleBoundary
        Object large(BigInteger left, BigInteger right) {
            return Values.integer(left.divide(divisor(this, right)));
        }

        @Fallback
        Object mismatch(Object left, Object right) {
            throw notIntegers(left, right);
        }
    }

    public abstract static class Remainder extends Binary {
        Remainder() {}

        @Specialization(guards = "right != 0")
        static long small(long left, long right) {
            return left % right;
        }

        @Specialization
        @TruffleBoundary
        Object large(BigInteger left, BigInteger right) {
            return Values.integer(left.remainder(divisor(this, right)));
        }

        @Fallback
        Object mismatch(Object left, Object right) {
            throw notIntegers(left, right);
        }
    }

    private static BigInteger divisor(Expression operator, BigInteger value) {
        if (value.signum() == 0) {
            throw SipError.at(operator, "division by zero");
        }
        return value;
    }
}
