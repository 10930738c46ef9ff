package lab;

import static lab.Lab.equal;
import static lab.Lab.events;
import static lab.Lab.expect;
import static lab.Lab.graph;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.bytecode.BytecodeConfig;
import com.oracle.truffle.api.bytecode.BytecodeLocal;
import com.oracle.truffle.api.bytecode.BytecodeRootNode;
import com.oracle.truffle.api.bytecode.GenerateBytecode;
import com.oracle.truffle.api.bytecode.Operation;
import com.oracle.truffle.api.dsl.Specialization;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.nodes.RootNode;

/** An interpreter that Truffle's bytecode DSL generates. */
final class Bytecodes {
    private Bytecodes() {}

    @GenerateBytecode(languageClass = Lab.Language.class, boxingEliminationTypes = long.class)
    abstract static class Program extends RootNode implements BytecodeRootNode {
        protected Program(Lab.Language language, FrameDescriptor slots) {
            super(language, slots);
        }

        @Operation
        static final class Add {
            @Specialization
            static long add(long left, long right) {
                return left + right;
            }
        }

        @Operation
        static final class Less {
            @Specialization
            static boolean less(long left, long right) {
                return left < right;
            }
        }

        @Override
        public String toString() {
            return "generated";
        }
    }

    private static void add(ProgramGen.Builder b, BytecodeLocal variable, Runnable addend) {
        b.beginStoreLocal(variable);
        b.beginAdd();
        b.emitLoadLocal(variable);
        addend.run();
        b.endAdd();
        b.endStoreLocal();
    }

    /** Adds the numbers below its argument. */
    private static CallTarget sum() {
        return ProgramGen.create(Lab.Language.CURRENT.get(null), BytecodeConfig.DEFAULT, b -> {
            b.beginRoot();
            BytecodeLocal total = b.createLocal();
            BytecodeLocal next = b.createLocal();
            for (BytecodeLocal variable : new BytecodeLocal[] {total, next}) {
                b.beginStoreLocal(variable);
                b.emitLoadConstant(0L);
                b.endStoreLocal();
            }
            b.beginWhile();
            b.beginLess();
            b.emitLoadLocal(next);
            b.emitLoadArgument(0);
            b.endLess();
            b.beginBlock();
            add(b, total, () -> b.emitLoadLocal(next));
            add(b, next, () -> b.emitLoadConstant(1L));
            b.endBlock();
            b.endWhile();
            b.beginReturn();
            b.emitLoadLocal(total);
            b.endReturn();
            b.endRoot();
        }).getNode(0).getCallTarget();
    }

    public static void aGeneratedInterpreterLeavesOnlyTheLoop() {
        Lab.warm(sum(), 45L, 10L);
        expect(graph("generated"), 0, "switch|store|" + Graphs.CALLS + "|" + Graphs.ALLOCATIONS);
        expect(graph("generated"), 1, "poll");
        equal(4_999_950_000L, sum().call(100_000L));
        Lab.check(events("done").getLast().contains("OSR"), "a compiled loop");
    }
}
