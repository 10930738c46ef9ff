package lab;

import static lab.Lab.equal;
import static lab.Lab.events;
import static lab.Lab.expect;
import static lab.Lab.function;
import static lab.Lab.graph;
import static lab.Lab.warm;

import com.oracle.truffle.api.Assumption;
import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerAsserts;
import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.Truffle;
import com.oracle.truffle.api.frame.MaterializedFrame;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.BytecodeOSRNode;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.LoopNode;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RepeatingNode;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import lab.Lab.Expression;

/** Guest loops: on-stack replacement, what stops them, and bytecode interpreters. */
final class Loops {
    private Loops() {}

    /** One iteration, after which the loop counts it in slot 0. */
    interface Step {
        boolean goesOn(VirtualFrame frame);
    }

    static final class Counting extends Expression {
        @Child private LoopNode loop;

        Counting(Step step) {
            loop = Truffle.getRuntime().createLoopNode(new Body(step));
        }

        @Override
        Object execute(VirtualFrame frame) {
            frame.setInt(0, 0);
            frame.setDouble(1, 0);
            loop.execute(frame);
            return frame.getInt(0) + frame.getDouble(1);
        }
    }

    static final class Body extends Node implements RepeatingNode {
        private final Step step;

        Body(Step step) {
            this.step = step;
        }

        @Override
        public boolean executeRepeating(VirtualFrame frame) {
            if (!step.goesOn(frame)) {
                return false;
            }
            frame.setInt(0, frame.getInt(0) + 1);
            return true;
        }
    }

    private static CallTarget loop(String name, Step step) {
        return function(name, Graphs.slots(2), new Counting(step));
    }

    public static void aRunningLoopIsEnteredWithItsVariablesInRegisters() {
        equal(7500.5, loop("sum", frame -> {
            frame.setDouble(1, frame.getDouble(1) + 0.5);
            if (frame.getInt(0) == 3000) {
                CompilerDirectives.transferToInterpreter();
            }
            return frame.getInt(0) < 5000;
        }).call());
        equal(1, events("done").size());
        equal(1, events("deopt").size());
        String graph = graph("sum <OSR>");
        Lab.check(graph.matches("(?s).*\nb\\d+\\(v\\d+: double, v\\d+: int\\):.*"), "a double at the head of " + graph);
        expect(graph, 0, Graphs.ALLOCATIONS + "|box");
    }

    public static void aLoopSharesAFrameThatItMaterializesLate() {
        MaterializedFrame[] closure = {null};
        equal(4000.0 + 2001, loop("late", frame -> {
            if (frame.getInt(0) == 2000) {
                closure[0] = frame.materialize();
            }
            if (closure[0] != null) {
                increment(closure[0]);
            }
            return frame.getInt(0) < 4000;
        }).call());
    }

    @TruffleBoundary
    private static void increment(MaterializedFrame frame) {
        frame.setDouble(1, frame.getDouble(1) + 1);
    }

    /** Says from compiled code that the loop has got there, without a call, at which it could be deoptimized. */
    static final class Spinner {
        volatile boolean isCompiled;

        boolean spin() {
            if (CompilerDirectives.inCompiledCode()) {
                isCompiled = true;
            }
            return true;
        }

        void whenCompiled(Runnable action) {
            CompletableFuture.runAsync(() -> {
                while (!isCompiled) {
                    Thread.yield();
                }
                action.run();
            });
        }
    }

    public static void anAssumptionThatAnotherThreadBreaksStopsARunningLoop() {
        Assumption goesOn = Assumption.create("goes on");
        Spinner spinner = new Spinner();
        spinner.whenCompiled(goesOn::invalidate);
        loop("spin", _ -> goesOn.isValid() && spinner.spin()).call();
        expect(graph("spin <OSR>"), 0, "load u8 volatile|" + Graphs.CALLS);
        Lab.check(events("inval.").getFirst().endsWith("goes on"), "the assumption's name");
    }

    public static void anAssumptionThatACalleeBreaksIsSeenAtOnce() {
        Assumption goesOn = Assumption.create();
        equal(3000.0, loop("break", frame -> {
            breakAt(goesOn, frame.getInt(0));
            return goesOn.isValid();
        }).call());
        equal(1, events("inval.").size());
    }

    @TruffleBoundary
    private static void breakAt(Assumption assumption, int iteration) {
        if (iteration == 3000) {
            assumption.invalidate();
        }
    }

    public static void anotherThreadCancelsACompiledLoop() {
        Spinner spinner = new Spinner();
        spinner.whenCompiled(() -> Lab.context.close(true));
        try {
            loop("forever", _ -> spinner.spin()).call();
            Lab.check(false, "no result");
        } catch (Error cancellation) {
            equal("CancelExecution", cancellation.getClass().getSimpleName());
        }
    }

    /** A machine whose variables are frame slots. Each instruction is an opcode and two operands. */
    static final class Machine extends Expression implements BytecodeOSRNode {
        static final int SET = 0;
        static final int ADD = 1;
        static final int MIX = 2;
        /** Jumps if the variable is odd. */
        static final int IF_ODD = 3;
        /** Jumps while the fuel in slot 0 lasts. */
        static final int REPEAT = 4;
        static final int RETURN = 5;
        static final int VARIABLES = 4;

        @CompilationFinal(dimensions = 1) private final int[] code;
        @CompilationFinal private Object metadata;

        Machine(int... code) {
            this.code = code;
        }

        @Override
        @ExplodeLoop
        Object execute(VirtualFrame frame) {
            for (int slot = 0; slot < VARIABLES; slot++) {
                frame.setInt(slot, (int) frame.getArguments()[0] + slot);
            }
            return executeOSR(frame, 0, null);
        }

        @Override
        @ExplodeLoop(kind = ExplodeLoop.LoopExplosionKind.MERGE_EXPLODE)
        public Object executeOSR(VirtualFrame frame, int start, Object state) {
            int next = start;
            while (true) {
                CompilerAsserts.partialEvaluationConstant(next);
                int opcode = code[3 * next];
                int a = code[3 * next + 1];
                int b = code[3 * next + 2];
                next++;
                switch (opcode) {
                    case SET -> frame.setInt(a, b);
                    case ADD -> frame.setInt(a, frame.getInt(a) + frame.getInt(b));
                    case MIX -> frame.setInt(a, frame.getInt(a) * 31 >>> 1 ^ frame.getInt(b));
                    case IF_ODD -> {
                        if ((frame.getInt(a) & 1) != 0) {
                            next = b;
                            continue;
                        }
                    }
                    case REPEAT -> {
                        frame.setInt(0, frame.getInt(0) - 1);
                        if (frame.getInt(0) > 0) {
                            if (CompilerDirectives.inInterpreter() && BytecodeOSRNode.pollOSRBackEdge(this, 1)) {
                                Object result = BytecodeOSRNode.tryOSR(this, b, null, null, frame);
                                if (result != null) {
                                    return result;
                                }
                            }
                            next = b;
                            continue;
                        }
                    }
                    default -> {
                        return frame.getInt(1) ^ frame.getInt(2) ^ frame.getInt(3);
                    }
                }
            }
        }

        @Override
        public Object getOSRMetadata() {
            return metadata;
        }

        @Override
        public void setOSRMetadata(Object value) {
            metadata = value;
        }
    }

    private static CallTarget machine(String name, int... code) {
        return function(name, Graphs.slots(Machine.VARIABLES), new Machine(code));
    }

    public static void aBytecodeLoopLeavesNoDispatch() {
        int[] sum = {Machine.SET, 1, 0, Machine.SET, 2, 0, Machine.SET, 3, 0, Machine.ADD, 1, 0, Machine.REPEAT, 0, 3,
                Machine.RETURN, 0, 0};
        warm(machine("sum", sum), 55, 10);
        expect(graph("sum"), 0, "switch|load i32 element|store|" + Graphs.CALLS + "|" + Graphs.ALLOCATIONS);
        expect(graph("sum"), 1, "poll");
        equal(5000 * 5001 / 2, machine("long", sum).call(5000));
        expect(graph("long <OSR at 3>"), 0, "switch");
    }

    /** Their jumps make irreducible loops too. */
    public static void randomBytecodeComputesWhatTheInterpreterDoes() {
        Random random = new Random(1);
        int length = 12;
        for (int program = 0; program < 25; program++) {
            int[] code = new int[3 * length + 3];
            for (int at = 0; at < length; at++) {
                int opcode = random.nextInt(Machine.RETURN);
                code[3 * at] = opcode;
                code[3 * at + 1] = 1 + random.nextInt(Machine.VARIABLES - 1);
                code[3 * at + 2] = opcode == Machine.IF_ODD ? random.nextInt(at + 1, length + 1)
                        : random.nextInt(opcode == Machine.REPEAT ? at + 1 : Machine.VARIABLES);
            }
            code[3 * length] = Machine.RETURN;
            CallTarget compiled = machine("random", code);
            for (int fuel = 0; fuel < Lab.HOT; fuel++) {
                equal(machine("fresh", code).call(fuel), compiled.call(fuel));
            }
        }
        equal(25, events("done").size());
    }
}
