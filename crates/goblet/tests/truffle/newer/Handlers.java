import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerAsserts;
import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.CompilerDirectives.EarlyInline;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.ExplodeLoop.LoopExplosionKind;
import com.oracle.truffle.api.nodes.RootNode;

/** A bytecode interpreter whose handlers return the next index, as Truffle generates them since 25.1. */
public final class Handlers extends RootNode {
    private static final int ADD = 0;
    private static final int IF_ODD = 1;
    private static final int SWITCH = 2;
    private static final int AGAIN = 3;
    private static final int RETURN = 4;

    /** For each count down to 1: adds 1 if it is even, then 110, 100 or nothing by its remainder of 3. */
    @CompilationFinal(dimensions = 1)
    private final int[] code = {IF_ODD, 4, ADD, 1, SWITCH, 8, 10, 12, ADD, 10, ADD, 100, AGAIN, 0, RETURN};

    private Handlers() {
        super(null);
    }

    @Override
    @ExplodeLoop(kind = LoopExplosionKind.MERGE_EXPLODE)
    public Object execute(VirtualFrame frame) {
        int count = (int) frame.getArguments()[0];
        int[] sum = {0};
        int index = 0;
        while (true) {
            CompilerAsserts.partialEvaluationConstant(index);
            switch (code[index]) {
                case ADD -> {
                    sum[0] += code[index + 1];
                    index += 2;
                }
                case IF_ODD -> index = branch(index, count % 2 == 1);
                case SWITCH -> index = select(index, count % 3);
                case AGAIN -> index = again(index, --count);
                default -> {
                    return sum[0] + " " + CompilerDirectives.inCompiledCode();
                }
            }
        }
    }

    @EarlyInline
    private int branch(int index, boolean isTaken) {
        return isTaken ? code[index + 1] : index + 2;
    }

    @EarlyInline
    private int again(int index, int count) {
        return branch(index, count > 0);
    }

    @EarlyInline
    private int select(int index, int key) {
        for (int entry = 0; entry < 2; entry++) {
            if (entry == key) {
                return code[index + 1 + entry];
            }
        }
        return code[index + 3];
    }

    public static void main(String[] args) {
        CallTarget function = new Handlers().getCallTarget();
        for (int call = 0; call < 5000; call++) {
            function.call(6);
        }
        System.out.println(function.call(12));
    }
}
