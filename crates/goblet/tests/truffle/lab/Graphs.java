package lab;

import static lab.Lab.equal;
import static lab.Lab.events;
import static lab.Lab.expect;
import static lab.Lab.function;
import static lab.Lab.graph;
import static lab.Lab.warm;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerAsserts;
import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.dsl.Cached;
import com.oracle.truffle.api.dsl.NodeChild;
import com.oracle.truffle.api.dsl.Specialization;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.FrameSlotKind;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.ExplodeLoop.LoopExplosionKind;
import com.oracle.truffle.api.object.DynamicObject;
import com.oracle.truffle.api.object.DynamicObjectLibrary;
import com.oracle.truffle.api.object.Shape;
import com.oracle.truffle.api.profiles.IntValueProfile;
import java.util.function.IntBinaryOperator;
import lab.Lab.Expression;

/** What partial evaluation leaves of a tree. */
final class Graphs {
    static final String CALLS = "call|call_indirect|select_virtual|select_interface";
    static final String ALLOCATIONS = "new|new_array";

    private Graphs() {}

    static final class Argument extends Expression {
        private final int index;

        Argument(int index) {
            this.index = index;
        }

        @Override
        Object execute(VirtualFrame frame) {
            return frame.getArguments()[index];
        }
    }

    static FrameDescriptor slots(int count) {
        FrameDescriptor.Builder builder = FrameDescriptor.newBuilder();
        builder.addSlots(count, FrameSlotKind.Illegal);
        return builder.build();
    }

    public static void aProfileOfOneValueIsACompareAndAConstant() {
        IntValueProfile profile = IntValueProfile.create();
        CallTarget square = function("square", new Expression() {
            @Override
            Object execute(VirtualFrame frame) {
                int value = profile.profile((int) frame.getArguments()[0]);
                return value * value;
            }
        });
        warm(square, 1369, 37);
        expect(graph("square"), 1, "branch (eq|ne) v\\d+, 37,");
        expect(graph("square"), 1, "box class#java.lang.Integer 1369");
        expect(graph("square"), 0, "mul|" + CALLS);
        for (int value = 0; value < 3 * Lab.HOT; value++) {
            equal(value * value, square.call(value));
        }
        equal(1, events("deopt").size());
        equal(2, events("done").size());
        expect(graph("square"), 1, "mul");
    }

    @NodeChild("operator")
    @NodeChild("left")
    @NodeChild("right")
    abstract static class Apply extends Expression {
        @Specialization(guards = "operator == cached", limit = "2")
        static int known(IntBinaryOperator operator, int left, int right,
                @Cached("operator") IntBinaryOperator cached) {
            return cached.applyAsInt(left, right);
        }

        @Specialization(replaces = "known")
        static int any(IntBinaryOperator operator, int left, int right) {
            return operator.applyAsInt(left, right);
        }
    }

    public static void anInlineCacheLeavesNoDispatchAndNoBoxing() {
        Expression product = GraphsFactory.ApplyNodeGen.create(new Argument(0), new Argument(2), new Argument(3));
        CallTarget apply =
                function("apply", GraphsFactory.ApplyNodeGen.create(new Argument(1), product, new Argument(3)));
        IntBinaryOperator times = (a, b) -> a * b;
        IntBinaryOperator xor = (a, b) -> a ^ b;
        warm(apply, 3000 * 70 ^ 70, times, xor, 3000, 70);
        expect(graph("apply"), 0, CALLS + "|" + ALLOCATIONS);
        expect(graph("apply"), 2, "mul|xor");
        // Only the result, which the caller takes as an object.
        expect(graph("apply"), 1, "box");
        equal((3000 ^ 70) * 70, apply.call(xor, times, 3000, 70));
    }

    public static void aFrameLeavesNoAllocationAndComesBackWhole() {
        CallTarget slots = function("slots", slots(4), new Expression() {
            @Override
            Object execute(VirtualFrame frame) {
                int given = (int) frame.getArguments()[0];
                int[] shared = {given, 7};
                frame.setInt(0, -given);
                frame.setDouble(1, given / 2.0);
                frame.setObject(2, shared);
                frame.setObject(3, new Object[] {shared, given, frame});
                if (given > 100) {
                    CompilerDirectives.transferToInterpreter();
                    Object[] parts = (Object[]) frame.getObject(3);
                    Lab.check(parts[0] == frame.getObject(2) && parts[2] == frame, "the same objects");
                    Lab.check(parts[1] == Integer.valueOf(given), "the cached box");
                }
                return frame.getInt(0) + frame.getDouble(1) + ((int[]) frame.getObject(2))[1];
            }
        });
        warm(slots, 4.5, 5);
        expect(graph("slots"), 0, ALLOCATIONS + "|store|" + CALLS);
        equal(-43.5, slots.call(101));
        equal(-44.0, slots.call(102));
        // The code stays.
        equal(2, events("deopt").size());
        equal(1, events("done").size());
    }

    public static void constantDimensionsFoldAndABoundaryIsACall() {
        CallTarget tables = function("tables", new Expression() {
            @CompilationFinal(dimensions = 2) private int[][] deep = {{0, 11}};
            @CompilationFinal(dimensions = 1) private int[][] shallow = {{0, 20}};

            @TruffleBoundary
            private int opaque(int value) {
                return ++shallow[0][0] - shallow[0][0] + value;
            }

            @Override
            Object execute(VirtualFrame frame) {
                return opaque(deep[0][1] + deep[0][0]) + shallow[0][1];
            }
        });
        warm(tables, 31);
        expect(graph("tables"), 1, "call \\S+opaque \\S+ 11");
        expect(graph("tables"), 1, "load i32 element");
    }

    /** Each kind looks for the argument among three keys, and then does one multiplication. */
    static final class Search extends Expression {
        @CompilationFinal(dimensions = 1) private final int[] keys = {10, 20, 30};
        private final LoopExplosionKind kind;

        Search(LoopExplosionKind kind) {
            this.kind = kind;
        }

        @Override
        Object execute(VirtualFrame frame) {
            int key = (int) frame.getArguments()[0];
            return switch (kind) {
                case FULL_UNROLL -> unroll(key);
                case FULL_UNROLL_UNTIL_RETURN -> unrollUntilReturn(key);
                case FULL_EXPLODE -> explode(key);
                default -> explodeUntilReturn(key);
            };
        }

        @ExplodeLoop(kind = LoopExplosionKind.FULL_UNROLL)
        private int unroll(int key) {
            int index = 0;
            while (index < keys.length && keys[index] != key) {
                index++;
            }
            return index * 1000;
        }

        @ExplodeLoop
        private int unrollUntilReturn(int key) {
            int index = 0;
            while (index < keys.length && keys[index] != key) {
                index++;
            }
            CompilerAsserts.partialEvaluationConstant(index);
            return index * 1000;
        }

        @ExplodeLoop(kind = LoopExplosionKind.FULL_EXPLODE)
        private int explode(int key) {
            int below = 0;
            for (int index = 0; index < keys.length; ) {
                CompilerAsserts.partialEvaluationConstant(below);
                if (keys[index++] < key) {
                    below++;
                    continue;
                }
                key += 0;
            }
            return below * 1000;
        }

        @ExplodeLoop(kind = LoopExplosionKind.FULL_EXPLODE_UNTIL_RETURN)
        private int explodeUntilReturn(int key) {
            int below = 0;
            for (int index = 0; index < keys.length; ) {
                if (keys[index++] < key) {
                    below++;
                    continue;
                }
                key += 0;
            }
            CompilerAsserts.partialEvaluationConstant(below);
            return below * 1000;
        }
    }

    public static void eachKindOfExplosionLeavesNoLoop() {
        for (LoopExplosionKind kind : LoopExplosionKind.values()) {
            if (kind != LoopExplosionKind.MERGE_EXPLODE) {
                CallTarget search = function(kind.name(), new Search(kind));
                warm(search, 1000, 20);
                equal(0, search.call(10));
                equal(3000, search.call(99));
                expect(graph(kind.name()), 0, "poll|load i32 element");
                expect(graph(kind.name()), kind.name().endsWith("UNTIL_RETURN") ? 0 : 1, "mul");
            }
        }
        equal(0, events("deopt").size());
    }

    static final class Point extends DynamicObject {
        Point(Shape shape) {
            super(shape);
        }
    }

    public static void aPropertyOfANewObjectIsAValue() {
        Shape empty = Shape.newBuilder().build();
        CallTarget property = function("property", new Expression() {
            @Child private DynamicObjectLibrary put = DynamicObjectLibrary.getFactory().createDispatched(2);
            @Child private DynamicObjectLibrary get = DynamicObjectLibrary.getFactory().createDispatched(2);

            @Override
            Object execute(VirtualFrame frame) {
                Point point = new Point(empty);
                put.put(point, "x", (int) frame.getArguments()[0] + 1);
                return get.getOrDefault(point, "x", null);
            }
        });
        warm(property, 1001, 1000);
        expect(graph("property"), 0, CALLS + "|" + ALLOCATIONS);
    }

    private static Expression forbidden() {
        return new Expression() {
            @Override
            Object execute(VirtualFrame frame) {
                CompilerAsserts.neverPartOfCompilation();
                return 1;
            }
        };
    }

    public static void aFailureLeavesTheInterpreterAndSaysWhy() {
        Lab.start("CompilationFailureAction", "Silent");
        warm(function("forbidden", forbidden()), 1);
        warm(function("endless", new Expression() {
            @Override
            @ExplodeLoop
            Object execute(VirtualFrame frame) {
                int steps = 0;
                while (steps < (int) frame.getArguments()[0]) {
                    steps++;
                }
                return steps;
            }
        }), 2, 2);
        equal(2, events("failed").size());
        Lab.check(events("failed").get(0).matches("(?s).*forbidden . .*never be compiled\n +at lab.Graphs.*"),
                "the place");
        Lab.check(events("failed").get(1).contains("does not end"), "the loop");

        Lab.start();
        try {
            warm(function("thrown", forbidden()), 1);
            Lab.check(false, "an exception");
        } catch (IllegalStateException failure) {
            Lab.check(failure.getMessage().startsWith("cannot compile thrown"), "its name");
        }
    }

    public static void codeThatKeepsDeoptimizingIsGivenUp() {
        Lab.start("CompileImmediately", "true", "MaximumCompilations", "3");
        warm(function("restless", new Expression() {
            @Override
            Object execute(VirtualFrame frame) {
                CompilerDirectives.transferToInterpreterAndInvalidate();
                return 1;
            }
        }), 1);
        equal(3, events("done").size());
        Lab.check(events("failed").getFirst().contains("keeps deoptimizing"), "the reason");
    }

    public static void compilationCanBeTurnedOff() {
        Lab.start("Compilation", "false");
        warm(function("plain", new Argument(0)), 1, 1);
        equal(0, events("").size());
    }
}
