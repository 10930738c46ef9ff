package lab;

import static lab.Lab.check;
import static lab.Lab.equal;
import static lab.Lab.events;
import static lab.Lab.expect;
import static lab.Lab.function;
import static lab.Lab.graph;
import static lab.Lab.guest;
import static lab.Lab.warm;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerAsserts;
import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.ThreadLocalAction;
import com.oracle.truffle.api.TruffleLanguage;
import com.oracle.truffle.api.TruffleSafepoint;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.BlockNode;
import com.oracle.truffle.api.nodes.ControlFlowException;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import lab.Lab.Expression;
import org.graalvm.polyglot.Context;

/** Monitors, threads, a full heap, functions that are too large, and the options of the tiers. */
final class Limits {
    private Limits() {}

    static final class Lazy {
        @CompilationFinal private Object value;
        private int count;

        Object get() {
            if (value == null) {
                CompilerDirectives.transferToInterpreterAndInvalidate();
                synchronized (this) {
                    value = "made";
                }
            }
            return value;
        }

        int add(int step) {
            synchronized (this) {
                return count += step / step;
            }
        }
    }

    public static void aMonitorBehindATransferIsNoBoundary() {
        Lazy lazy = new Lazy();
        warm(guest("lazy", _ -> {
            CompilerAsserts.partialEvaluationConstant(lazy.get());
            return lazy.get();
        }), "made");
        expect(graph("lazy"), 0, Graphs.CALLS + "|monitor_enter");
    }

    public static void aMethodThatDoesTakeAMonitorIsCalled() {
        Lazy shared = new Lazy();
        CallTarget add = guest("add", it -> {
            try {
                return shared.add((int) it[0]) > 0 && new Lazy().add((int) it[0]) == 1;
            } catch (ArithmeticException failure) {
                return false;
            }
        });
        warm(add, true, 1);
        expect(graph("add"), 2, "call method#lab.*add");
        Runnable work = () -> IntStream.range(0, 30_000).forEach(step -> equal(step % 999 != 0, add.call(step % 999)));
        CompletableFuture<Void> other = CompletableFuture.runAsync(() -> inContext(Lab.context, work));
        work.run();
        other.join();
        equal(Lab.HOT + 2 * (30_000 - 31), shared.count);
        check(!Thread.holdsLock(shared), "no lock");
    }

    private static long divisor(long a, long b) {
        return b == 0 ? a : divisor(b, a % b);
    }

    private static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    public static void aRecursionThatNoConstantEndsBecomesACall() {
        warm(guest("unknown", it -> divisor((long) it[0], 6765) + fibonacci((int) it[1])), 56L, 10_946L, 10);
        warm(guest("known", it -> divisor(10_946, 6765) + (long) it[0]), 3L, 2L);
        expect(graph("known"), 0, Graphs.CALLS);
    }

    /** As an interpreter of bytecode finds the case of a switch. */
    @ExplodeLoop(kind = ExplodeLoop.LoopExplosionKind.MERGE_EXPLODE)
    private static int search(int key) {
        int found = -1;
        steps:
        for (int step = 0; step < 2; step++) {
            for (int low = 0, high = 6; low <= high; ) {
                int middle = low + high >>> 1;
                if (10 * middle < key + step) {
                    low = middle + 1;
                } else if (10 * middle > key + step) {
                    high = middle - 1;
                } else {
                    CompilerAsserts.partialEvaluationConstant(middle);
                    found = middle;
                    continue steps;
                }
            }
        }
        return found;
    }

    public static void aLoopInABytecodeLoopKeepsItsConstants() {
        CallTarget search = guest("search", it -> search((int) it[0]));
        warm(search, 5, 49);
        equal(List.of(0, -1, 6), List.of(search.call(0), search.call(15), search.call(60)));
    }

    private static void inContext(Context context, Runnable work) {
        context.enter();
        try {
            work.run();
        } finally {
            context.leave();
        }
    }

    /** There are more of them than the runtime's table of threads has places. */
    public static void eachThreadFindsItsOwnContext() throws InterruptedException {
        CountDownLatch entered = new CountDownLatch(300);
        List<Object> found = new java.util.concurrent.CopyOnWriteArrayList<>();
        List<Context> contexts = List.of(Lab.context, Context.create("lab"));
        contexts.getLast().initialize("lab");
        List<Thread> threads = IntStream.range(0, 300)
                .mapToObj(index -> new Thread(() -> inContext(contexts.get(index % 3 % 2), () -> {
            Object own = Lab.Language.ENV.get(null);
            entered.countDown();
            await(entered);
            found.add(own == Lab.Language.ENV.get(null) ? own : index);
        }))).toList();
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        equal(List.of(300, 2L), List.of(found.size(), found.stream().distinct().count()));
        contexts.getLast().close();
    }

    @TruffleBoundary
    private static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException interruption) {
            throw new AssertionError(interruption);
        }
    }

    public static void anotherThreadsSafepointLeavesThisOneCompiled() throws Exception {
        CountDownLatch entered = new CountDownLatch(1);
        CountDownLatch goOn = new CountDownLatch(1);
        Thread other = new Thread(() -> inContext(Lab.context, () -> {
            entered.countDown();
            await(goOn);
            TruffleSafepoint.poll(null);
        }));
        other.start();
        entered.await();
        List<Future<Void>> submitted = new ArrayList<>();
        CallTarget submit = guest("submit", it -> {
            submit(submitted, (Thread[]) it[0]);
            return CompilerDirectives.inCompiledCode();
        });
        for (int call = 0; call < Lab.HOT; call++) {
            submit.call((Object) new Thread[0]);
        }
        equal(true, submit.call((Object) new Thread[] {other}));
        equal(true, submit.call((Object) new Thread[0]));
        equal(false, submit.call((Object) new Thread[] {Thread.currentThread()}));
        equal(List.of(false, true), submitted.stream().map(Future::isDone).toList());
        equal(true, submit.call((Object) new Thread[0]));
        goOn.countDown();
        submitted.getFirst().get();
        other.join();
    }

    @TruffleBoundary
    private static void submit(List<Future<Void>> submitted, Thread[] threads) {
        if (threads.length > 0) {
            TruffleLanguage.Env env = (TruffleLanguage.Env) Lab.Language.ENV.get(null);
            submitted.add(env.submitThreadLocal(threads, new ThreadLocalAction(true, false) {
                @Override
                protected void perform(Access access) {}
            }));
        }
    }

    private static Object[] kept;

    public static void handlersSeeThatTheHeapIsFull() {
        CallTarget fill = guest("fill", it -> {
            try {
                for (long count = (long) it[0]; count > 0; count--) {
                    kept = new Object[] {kept, (int) it[1] == 0 ? null : new long[(int) it[1]]};
                }
                return "room";
            } catch (OutOfMemoryError full) {
                kept = null;
                return "full";
            }
        });
        for (int size : new int[] {0, 1 << 30, 0, 1 << 16}) {
            int before = events("done").size();
            for (int round = 0; round < 100 && events("done").size() == before; round++) {
                warm(fill, "room", 2L, size % 7);
            }
            equal("full", fill.call(Long.MAX_VALUE, size));
        }
    }

    static final class Stop extends ControlFlowException {
        private static final long serialVersionUID = 1;
    }

    /** Its graph is large for one node. */
    static final class Mix extends Expression {
        private final int number;

        Mix(int number) {
            this.number = number;
        }

        @Override
        @ExplodeLoop
        Object execute(VirtualFrame frame) {
            int value = frame.getInt(0);
            for (int round = 0; round < 400; round++) {
                value = value * 31 + (value >>> 7 ^ round);
            }
            frame.setInt(0, value);
            if ((int) frame.getArguments()[0] == number) {
                throw new Stop();
            }
            return value;
        }
    }

    private static CallTarget large() {
        Expression[] statements = IntStream.range(0, 100).mapToObj(Mix::new).toArray(Expression[]::new);
        return function("large", Graphs.slots(1), new Expression() {
            @Child private BlockNode<Expression> block =
                    BlockNode.create(statements, (frame, statement, _, _) -> statement.execute(frame));

            @Override
            Object execute(VirtualFrame frame) {
                frame.setInt(0, 1);
                try {
                    block.executeVoid(frame, BlockNode.NO_ARGUMENT);
                    return frame.getInt(0);
                } catch (Stop stop) {
                    return ~frame.getInt(0);
                }
            }
        });
    }

    public static void aBlockThatIsTooLargeIsCompiledInParts() {
        Lab.start("PartialBlockCompilationSize", "10", "DumpGraph", "");
        CallTarget large = large();
        Object whole = large.call(-1);
        Object stopped = large.call(42);
        warm(large, whole, -1);
        equal(10L, events("done").stream().filter(line -> line.contains("large <statements")).count());
        equal(stopped, large.call(42));
    }

    private static List<Boolean> tiers(int calls, String... options) {
        Lab.start(options);
        CallTarget identity = guest("identity", it -> it[0]);
        IntStream.range(0, calls).forEach(call -> equal(call, identity.call(call)));
        return events("done").stream().map(line -> line.contains("first tier")).toList();
    }

    public static void theOptionsChooseTheTiers() {
        equal(List.of(false), tiers(50_000, "CompilerThreads", "2"));
        equal(List.of(true), tiers(50_000, "Mode", "latency"));
        equal(List.of(), tiers(99, "FirstTierCompilationThreshold", "100"));
        equal(List.of(true), tiers(250, "FirstTierCompilationThreshold", "100", "LastTierCompilationThreshold", "200"));
        equal(List.of(true, false),
                tiers(350, "FirstTierCompilationThreshold", "100", "LastTierCompilationThreshold", "200"));
        equal(List.of(false), tiers(50, "FirstTierCompilationThreshold", "100", "MultiTier", "false"));
    }
}
