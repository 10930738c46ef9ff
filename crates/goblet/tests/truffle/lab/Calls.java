package lab;

import static lab.Lab.equal;
import static lab.Lab.events;
import static lab.Lab.expect;
import static lab.Lab.function;
import static lab.Lab.graph;
import static lab.Lab.warm;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.Truffle;
import com.oracle.truffle.api.TruffleStackTrace;
import com.oracle.truffle.api.dsl.NodeChild;
import com.oracle.truffle.api.dsl.ReportPolymorphism;
import com.oracle.truffle.api.dsl.Specialization;
import com.oracle.truffle.api.exception.AbstractTruffleException;
import com.oracle.truffle.api.frame.FrameInstance.FrameAccess;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ControlFlowException;
import com.oracle.truffle.api.nodes.DirectCallNode;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RootNode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import lab.Graphs.Argument;
import lab.Lab.Expression;

/** Guest calls: inlining, splitting, exceptions, and looking at the stack. */
final class Calls {
    private Calls() {}

    /** Keeps its argument in slot 0 during the call, and returns that slot if the callee returns null. */
    static final class Call extends Expression {
        @Child DirectCallNode call;

        Call(CallTarget callee) {
            call = DirectCallNode.create(callee);
        }

        @Override
        Object execute(VirtualFrame frame) {
            frame.setObject(0, frame.getArguments()[0]);
            Object result = call.call(frame.getArguments()[0]);
            return result == null ? frame.getObject(0) : result;
        }
    }

    private static CallTarget calling(String name, CallTarget callee) {
        return function(name, Graphs.slots(1), new Call(callee));
    }

    public static void aSmallCalleeIsInlinedUntilItsNodesChange() {
        Argument body = new Argument(0);
        CallTarget outer = calling("outer", calling("middle", function("inner", body)));
        warm(outer, "x", "x");
        expect(graph("outer"), 0, Graphs.CALLS + "|" + Graphs.ALLOCATIONS);
        body.replace(new Expression() {
            @Override
            Object execute(VirtualFrame frame) {
                return "replaced";
            }
        });
        equal("replaced", outer.call("x"));
    }

    /** The compiler is kept busy until the others wait, by a function that takes its time to prepare. */
    public static void aBacklogIsCompiledQuicklyFirst() throws InterruptedException {
        Lab.start("BackgroundCompilation", "true");
        CountDownLatch allWait = new CountDownLatch(1);
        warm(new RootNode(Lab.Language.CURRENT.get(null)) {
            @Override
            public Object execute(VirtualFrame frame) {
                return 0;
            }

            @Override
            protected boolean prepareForCompilation(boolean isRoot, int tier, boolean isLastTier) {
                while (allWait.getCount() > 0) {
                    Thread.yield();
                }
                return true;
            }
        }.getCallTarget(), 0);
        List<CallTarget> functions = Stream.generate(() -> function("waiting", new Argument(0))).limit(8).toList();
        functions.forEach(function -> warm(function, 1, 1));
        allWait.countDown();
        while (events("done").size() < 1 + functions.size()) {
            Thread.sleep(1);
        }
        long quick = events("done").stream().filter(line -> line.contains("waiting | first tier")).count();
        Lab.check(quick >= 4, "quick code for those that others waited behind");
        while (events("done").stream().filter(line -> line.matches(".*waiting . \\d.*")).count() < functions.size()) {
            functions.forEach(function -> warm(function, 1, 1));
        }
    }

    @ReportPolymorphism
    @NodeChild
    abstract static class Twice extends Expression {
        @Specialization
        static int integer(int value) {
            return 2 * value;
        }

        @Specialization
        static double real(double value) {
            return 2 * value;
        }
    }

    public static void aPolymorphicCalleeIsSplit() {
        CallTarget twice = function("twice", CallsFactory.TwiceNodeGen.create(new Argument(0)));
        CallTarget integers = calling("integers", twice);
        CallTarget reals = calling("reals", twice);
        equal(2, integers.call(1));
        equal(3.0, reals.call(1.5));
        warm(integers, 2, 1);
        warm(reals, 3.0, 1.5);
        expect(graph("integers"), 0, "instance_of .*Double");
        expect(graph("reals"), 0, "instance_of .*Integer");
    }

    @SuppressWarnings("serial")
    static final class Leave extends ControlFlowException {
        final int value;

        Leave(int value) {
            this.value = value;
        }
    }

    public static void aControlFlowExceptionIsAJump() {
        CallTarget jump = function("jump", new Expression() {
            private int leaveIfOdd(int value) {
                if (value % 2 != 0) {
                    throw new Leave(-value);
                }
                return value;
            }

            @Override
            Object execute(VirtualFrame frame) {
                try {
                    return leaveIfOdd((int) frame.getArguments()[0]);
                } catch (Leave leave) {
                    return leave.value;
                }
            }
        });
        warm(jump, -3, 3);
        equal(4, jump.call(4));
        expect(graph("jump"), 0, Graphs.CALLS + "|" + Graphs.ALLOCATIONS + "|runtime Throw");
    }

    public static void aFailedCheckThrowsAsInTheInterpreter() {
        CallTarget divide = function("divide", new Expression() {
            @Override
            Object execute(VirtualFrame frame) {
                try {
                    return 100 / ((int[]) frame.getArguments()[0])[1];
                } catch (RuntimeException thrown) {
                    return thrown.getClass();
                }
            }
        });
        // The second time, each has a handler in compiled code.
        for (int round = 0; round < 2; round++) {
            for (int call = 0; call < 4; call++) {
                warm(divide, 20, new int[] {0, 5});
            }
            equal(ArithmeticException.class, divide.call(new int[2]));
            equal(ArrayIndexOutOfBoundsException.class, divide.call(new int[1]));
            equal(NullPointerException.class, divide.call((Object) null));
            equal(ClassCastException.class, divide.call("text"));
        }
    }

    @SuppressWarnings("serial")
    static final class GuestError extends AbstractTruffleException {
        GuestError(Node location) {
            super("failed", location);
        }
    }

    public static void aGuestStackTraceGoesThroughCompiledFrames() {
        CallTarget outer = calling("outer", calling("middle", function("inner", new Expression() {
            @TruffleBoundary
            private Object check(Object value) {
                if (value.equals("bad")) {
                    throw new GuestError(this);
                }
                return value;
            }

            @Override
            Object execute(VirtualFrame frame) {
                return check(frame.getArguments()[0]);
            }
        })));
        // First by deoptimizing, and then with the handlers compiled.
        for (int round = 0; round < 2; round++) {
            warm(outer, "good", "good");
            warm(outer, "good", "good");
            try {
                outer.call("bad");
                Lab.check(false, "an error");
            } catch (GuestError error) {
                List<String> trace = TruffleStackTrace.getStackTrace(error).stream()
                        .map(element -> element.getTarget() + " " + element.getLocation().getRootNode()).toList();
                equal(List.of("inner inner", "middle middle", "outer outer"), trace);
            }
        }
        equal(1, events("deopt").size());
    }

    private static CallTarget inspecting() {
        return function("inner", new Expression() {
            @TruffleBoundary
            private Object look(Object request) {
                List<String> frames = new ArrayList<>();
                Truffle.getRuntime().iterateFrames(frame -> {
                    if (request.equals("read")) {
                        frames.add(frame.getCallNode().getRootNode() + " "
                                + frame.getFrame(FrameAccess.READ_ONLY).getObject(0)
                                + " " + frame.getCompilationTier() + " " + frame.isCompilationRoot() + " "
                                        + frame.isVirtualFrame());
                    } else if (request.equals("write")) {
                        frame.getFrame(FrameAccess.READ_WRITE).setObject(0, "written");
                    }
                    return null;
                }, 1);
                return frames.isEmpty() ? null : frames;
            }

            @Override
            Object execute(VirtualFrame frame) {
                return look(frame.getArguments()[0]);
            }
        });
    }

    public static void compiledFramesCanBeReadAndWritten() {
        CallTarget outer = calling("outer", calling("middle", inspecting()));
        equal(List.of("middle read 0 true false", "outer read 0 true false"), outer.call("read"));
        warm(outer, "nothing", "nothing");
        equal(List.of("middle read 2 false true", "outer read 2 true true"), outer.call("read"));
        equal(0, events("inval.").size());
        equal("written", outer.call("write"));
        equal(1, events("inval.").size());
    }
}
