package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.Assumption;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.TruffleRuntime;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.FrameInstanceVisitor;
import com.oracle.truffle.api.frame.MaterializedFrame;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.LoopNode;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RepeatingNode;

/** goblet's Truffle runtime. It is made before Truffle is initialized. */
final class GobletRuntime implements TruffleRuntime {
    /** Finds the services and the test hooks, which do not depend on the runtime. */
    private final DefaultTruffleRuntime services = new DefaultTruffleRuntime();

    private final TVMCI tvmci = new TVMCI() {
        @Override
        protected Accessor.RuntimeSupport createRuntimeSupport(Object permission) {
            return new GobletSupport(permission);
        }
    };

    @Override
    public String getName() {
        return "goblet";
    }

    @Override
    public <T> T getCapability(Class<T> capability) {
        return capability == TVMCI.class ? capability.cast(tvmci) : services.getCapability(capability);
    }

    @Override
    public boolean isProfilingEnabled() {
        return true;
    }

    @Override
    public LoopNode createLoopNode(RepeatingNode body) {
        if (!(body instanceof Node)) {
            throw new IllegalArgumentException("the body of a loop must be a Node");
        }
        return new GobletLoop(body);
    }

    @Override
    public Assumption createAssumption() {
        return createAssumption(null);
    }

    @Override
    public Assumption createAssumption(String name) {
        return new GobletAssumption(name);
    }

    @Override
    public VirtualFrame createVirtualFrame(Object[] arguments, FrameDescriptor descriptor) {
        return new FrameWithoutBoxing(descriptor, arguments);
    }

    @Override
    public MaterializedFrame createMaterializedFrame(Object[] arguments) {
        return createMaterializedFrame(arguments, new FrameDescriptor());
    }

    @Override
    public MaterializedFrame createMaterializedFrame(Object[] arguments, FrameDescriptor descriptor) {
        return new FrameWithoutBoxing(descriptor, arguments).materialize();
    }

    @Override
    @TruffleBoundary
    public <T> T iterateFrames(FrameInstanceVisitor<T> visitor, int skipped) {
        if (skipped < 0) {
            throw new IllegalArgumentException("cannot skip " + skipped + " frames");
        }
        return GobletFrameInstance.iterate(visitor, skipped);
    }

    @Override
    public void notifyTransferToInterpreter() {
        // The VM has already told the code that was deoptimized.
    }
}
