package lab;

import static lab.Lab.equal;
import static lab.Lab.events;
import static lab.Lab.expect;
import static lab.Lab.function;
import static lab.Lab.graph;
import static lab.Lab.guest;
import static lab.Lab.warm;

import com.oracle.truffle.api.Assumption;
import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerAsserts;
import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.DirectCallNode;
import com.oracle.truffle.api.profiles.ValueProfile;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import lab.Lab.Expression;

/** What compiled code knows of arguments and results, and the calls that pass those without boxes. */
final class Profiles {
    private Profiles() {}

    public static void aProfiledClassIsAConstant() {
        Lab.start("ArgumentTypeSpeculation", "false");
        ValueProfile profile = ValueProfile.createClassProfile();
        CallTarget classOf = guest("classOf", arguments -> {
            Class<?> type = profile.profile(arguments[0]).getClass();
            CompilerAsserts.partialEvaluationConstant(type);
            return type;
        });
        warm(classOf, String.class, "text");
        equal(1, events("done").size());
        equal(Integer.class, classOf.call(1));
    }

    public static void theArgumentsOfAFunctionAreProfiled() {
        CallTarget known = guest("known", arguments -> (CompilerDirectives.isPartialEvaluationConstant(arguments.length)
                ? 2 : 0) + (CompilerDirectives.isPartialEvaluationConstant(arguments[0].getClass()) ? 1 : 0));
        for (int call = 0; call < Lab.HOT; call++) {
            known.call("text", 1);
        }
        equal(3, known.call("text", 1));
        for (int call = 0; call < 3 * Lab.HOT; call++) {
            known.call(1.5, 1);
        }
        equal(2, known.call("text", 1));
        for (int call = 0; call < 4 * Lab.HOT; call++) {
            known.call("text");
        }
        equal(0, known.call("text", 1));
        equal(3, events("done").size());
    }

    /** Passes the callee what it makes of its own arguments. */
    private static CallTarget caller(CallTarget callee, Function<Object[], Object[]> passed) {
        return function("caller", new Expression() {
            @Child private DirectCallNode call = DirectCallNode.create(callee);

            @Override
            Object execute(VirtualFrame frame) {
                Object result = call.call(passed.apply(frame.getArguments()));
                return result instanceof Double real ? (Object) (real > 0) : result;
            }
        });
    }

    private static void warmBoth(CallTarget caller, Object expected, Object... arguments) {
        for (int round = 0; round < 4; round++) {
            warm(caller, expected, arguments);
        }
    }

    public static void aCallThatIsNotInlinedPassesNoArrayAndNoBoxes() {
        Lab.start("Inlining", "false");
        CallTarget callee = guest("callee",
                it -> (int) it[0] + (long) it[2] * (double) it[3] + ((String) it[1]).length());
        CallTarget caller = caller(callee, it -> new Object[] {(int) it[0] + 1000, "text", 3000L, (int) it[0] * 0.5});
        warmBoth(caller, true, 1);
        equal(false, caller.call(-1));
        expect(graph("caller"), 1, Graphs.CALLS);
        expect(graph("caller"), 0, Graphs.ALLOCATIONS + "|box class#java.lang.(Integer|Long|Double)");
        expect(graph("callee <typed>"), 0, Graphs.ALLOCATIONS + "|box");
    }

    @TruffleBoundary
    private static String show(Object[] values) {
        return Arrays.toString(values);
    }

    public static void aTypedCallMeetsOtherArgumentsAndResults() {
        Lab.start("Inlining", "false", "ArgumentTypeSpeculation", "true");
        CallTarget first = caller(guest("callee", it -> it[0]), it -> it);
        for (Object value : new Object[] {1000, Long.MIN_VALUE, "text", null, 2000}) {
            warmBoth(first, value, value, 1);
        }
        warmBoth(first, 'c', 'c');
        CallTarget chosen = caller(
                guest("callee", it -> (int) it[0] == 0 ? null : (int) it[0] > 0 ? it[0] : "below"), it -> it);
        warmBoth(chosen, 5000, 5000);
        equal("below", chosen.call(-1));
        warmBoth(chosen, null, 0);
        Object[] many = {1, -2L, -0.0, Double.NaN, 5, 6.5f, "a", "b", true, null, 11};
        for (int count = 0; count <= many.length; count++) {
            Object[] some = Arrays.copyOf(many, count);
            warmBoth(caller(guest("callee", Profiles::show), it -> it), show(some), some);
        }
    }

    @TruffleBoundary
    private static void disturb(Assumption assumption) {
        System.gc();
        CompletableFuture.runAsync(assumption::invalidate).join();
    }

    public static void aTypedCallOutlastsACollectionAndAnInvalidation() {
        Lab.start("Inlining", "false");
        Assumption calm = Assumption.create();
        CallTarget callee = guest("callee", it -> {
            if (calm.isValid() && (int) it[0] < 0) {
                disturb(calm);
            }
            return ((int[]) it[1])[0] + (long) it[2] + (int) it[0];
        });
        CallTarget caller = caller(callee, it -> new Object[] {it[0], new int[] {7}, calm.isValid() ? 1L << 40 : 0L});
        warmBoth(caller, (1L << 40) + 8, 1);
        equal((1L << 40) + 6, caller.call(-1));
        Lab.check(events("inval.").stream().anyMatch(line -> line.contains("<typed>")), "the typed code to go");
        warmBoth(caller, 8L, 1);
    }
}
