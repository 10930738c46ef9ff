package sip.nodes;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.dsl.Fallback;
import com.oracle.truffle.api.dsl.Specialization;
import java.math.BigInteger;

/** `==`, `<` and `>`. The other three comparisons are their negations. */
public final class Comparison {
    private Comparison() {}

    public abstract static class Equal extends Binary {
        Equal() {}

        @Specialization
        static boolean small(long left, long right) {
            return left == right;
        }

        /** An integer has one representation, so `equals` is right for any two values. */
        @Fallback
        @TruffleBoundary
        static boolean other(Object left, Object right) {
            return left.equals(right);
        }
    }

    public abstract static class Less extends Binary {
        Less() {}

        @Specialization
        static boolean small(long left, long right) {
            return left < right;
        }

        @Specialization
        @TruffleBoundary
        static boolean large(BigInteger left, BigInteger right) {
            return left.compareTo(right) < 0;
        }

        @Fallback
        boolean mismatch(Object left, Object right) {
            throw notIntegers(left, right);
        }
    }

    public abstract static class Greater extends Binary {
        Greater() {}

        @Specialization
        static boolean small(long left, long right) {
            return left > right;
        }

        @Specialization
        @TruffleBoundary
        static boolean large(BigInteger left, BigInteger right) {
            return left.compareTo(right) > 0;
        }

        @Fallback
        boolean mismatch(Object left, Object right) {
            throw notIntegers(left, right);
        }
    }
}
