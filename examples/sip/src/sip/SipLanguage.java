package sip;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.TruffleLanguage;
import sip.nodes.Builtins;
import sip.runtime.SipContext;

/** Sip as Truffle sees it. By the default context policy each context has trees of its own, which may hold its state. */
@TruffleLanguage.Registration(id = "sip", name = "Sip")
public final class SipLanguage extends TruffleLanguage<SipContext> {
    /** Called by the provider that the annotation processor generates. */
    public SipLanguage() {}

    @Override
    protected SipContext createContext(Env env) {
        SipContext context = new SipContext(env);
        Builtins.all(this).forEach(function -> context.global(function.name()).define(function));
        return context;
    }

    @Override
    protected CallTarget parse(ParsingRequest request) {
        return new Parser(this, request.getSource()).program().getCallTarget();
    }
}
