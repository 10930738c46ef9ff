package sip.nodes;

import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.RootNode;
import com.oracle.truffle.api.profiles.BranchProfile;
import sip.SipLanguage;

/** The top of a function's tree. Partial evaluation starts at `execute`, with this node as a constant. */
public final class FunctionRoot extends RootNode {
    private final String name;
    @Child private Expression body;
    private final BranchProfile returned = BranchProfile.create();

    public FunctionRoot(SipLanguage language, FrameDescriptor variables, String name, Expression body) {
        super(language, variables);
        this.name = name;
        this.body = body;
    }

    @Override
    public Object execute(VirtualFrame frame) {
        try {
            return body.execute(frame);
        } catch (Return.Signal signal) {
            returned.enter();
            return signal.value;
        }
    }

    /** Lets the runtime split a function: give a call site a copy, which specializes for that site alone. */
    @Override
    public boolean isCloningAllowed() {
        return true;
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public String toString() {
        return name;
    }
}
