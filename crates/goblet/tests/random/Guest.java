import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.RootNode;

/** Makes each generated method a guest function, so that partial evaluation compiles it. */
public final class Guest extends RootNode {
    private final Prelude.Program program;

    private Guest(Prelude.Program program) {
        super(null);
        this.program = program;
    }

    @Override
    public Object execute(VirtualFrame frame) {
        Object[] args = frame.getArguments();
        return program.run((int) args[0], (int) args[1], (long) args[2], (double) args[3], (int[]) args[4],
                (Prelude.Box) args[5]);
    }

    public static void main(String[] args) {
        Prelude.isGuest = true;
        Prelude.host = program -> {
            CallTarget target = new Guest(program).getCallTarget();
            return (i0, i1, l0, d0, a0, o0) -> (long) target.call(i0, i1, l0, d0, a0, o0);
        };
        Main.main(args);
    }
}
