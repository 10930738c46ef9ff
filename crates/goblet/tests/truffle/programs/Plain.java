import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.Truffle;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.RootNode;

/** Says which runtime it has, and whether a hot function is compiled. It uses only what every release has. */
public final class Plain extends RootNode {
    private Plain() {
        super(null);
    }

    @Override
    public Object execute(VirtualFrame frame) {
        return CompilerDirectives.inCompiledCode();
    }

    public static void main(String[] args) {
        CallTarget function = new Plain().getCallTarget();
        for (int call = 0; call < 5000; call++) {
            function.call();
        }
        System.out.println(Truffle.getRuntime().getName() + " " + function.call());
    }
}
