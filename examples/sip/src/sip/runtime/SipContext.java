package sip.runtime;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.TruffleLanguage.ContextReference;
import com.oracle.truffle.api.TruffleLanguage.Env;
import com.oracle.truffle.api.nodes.Node;
import java.io.PrintStream;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import sip.SipLanguage;

/** The state of one polyglot context: its global functions and its output. */
public final class SipContext {
    private static final ContextReference<SipContext> CURRENT = ContextReference.create(SipLanguage.class);

    private final Env env;
    private final PrintStream out;
    private final Map<String, Global> globals = new HashMap<>();

    public SipContext(Env env) {
        this.env = env;
        out = new PrintStream(env.out(), true, StandardCharsets.UTF_8);
    }

    public static SipContext of(Node node) {
        return CURRENT.get(node);
    }

    @TruffleBoundary
    public Global global(String name) {
        return globals.computeIfAbsent(name, _ -> new Global());
    }

    @TruffleBoundary
    public void print(Object value) {
        out.println(value);
    }

    /** The value as the host may see it. Only a `BigInteger` is not an interop value already. */
    @TruffleBoundary
    public Object export(Object value) {
        return value instanceof BigInteger ? env.asGuestValue(value) : value;
    }
}
