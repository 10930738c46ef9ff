import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.TruffleLanguage;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.RootNode;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CompletableFuture;
import javax.management.MBeanServer;
import org.graalvm.polyglot.Context;

/** A language that does its work when a context is made, and says where that was. */
@TruffleLanguage.Registration(id = "early", name = "Early")
public final class Early extends TruffleLanguage<Early.State> {
    private static final ContextReference<State> STATE = ContextReference.create(Early.class);
    private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();

    static final class State {
        Env env;
        boolean isFromBuild;
        CallTarget hot;
    }

    @Override
    protected State createContext(Env env) {
        State state = new State();
        state.env = env;
        state.isFromBuild = env.isPreInitialization();
        return state;
    }

    @Override
    protected void initializeContext(State state) {
        state.hot = new RootNode(this) {
            @Override
            public Object execute(VirtualFrame frame) {
                return CompilerDirectives.inCompiledCode();
            }
        }.getCallTarget();
        warm(state.hot);
    }

    private static Object warm(CallTarget function) {
        for (int call = 0; call < 5000; call++) {
            function.call();
        }
        return function.call();
    }

    @Override
    protected boolean patchContext(State state, Env env) {
        state.env = env;
        return true;
    }

    @Override
    protected CallTarget parse(ParsingRequest request) {
        State state = STATE.get(null);
        return RootNode.createConstantNode(state.isFromBuild + " " + warm(state.hot) + " "
                + state.env.getEnvironment().get("WHERE")).getCallTarget();
    }

    public static void main(String[] args) {
        for (int round = 0; round < 2; round++) {
            try (Context context = Context.newBuilder().allowAllAccess(true).build()) {
                System.out.println(context.eval("early", ""));
            }
        }
        System.out.println(CompletableFuture.supplyAsync(SERVER::getMBeanCount).join() > 0);
    }
}
