package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.Assumption;
import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.RootCallTarget;
import com.oracle.truffle.api.TruffleLogger;
import com.oracle.truffle.api.TruffleSafepoint;
import com.oracle.truffle.api.frame.Frame;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.BlockNode;
import com.oracle.truffle.api.nodes.BytecodeOSRNode;
import com.oracle.truffle.api.nodes.DirectCallNode;
import com.oracle.truffle.api.nodes.IndirectCallNode;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RootNode;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.graalvm.options.OptionDescriptors;
import org.graalvm.options.OptionValues;
import org.graalvm.polyglot.SandboxPolicy;

/** What Truffle's own packages ask of a runtime. */
final class GobletSupport extends Accessor.RuntimeSupport {
    private static final int OBJECT_ALIGNMENT = 8;
    private static final int ARRAY_HEADER = 12;

    private final ThreadLocalHandshake handshake = new GobletHandshake();

    GobletSupport(Object permission) {
        super(permission);
    }

    // Functions and calls.

    @Override
    public RootCallTarget newCallTarget(CallTarget source, RootNode root) {
        return new GobletCallTarget((GobletCallTarget) source, root);
    }

    @Override
    public long getCallTargetId(CallTarget target) {
        return target instanceof GobletCallTarget own ? own.id : 0;
    }

    @Override
    public boolean isLoaded(CallTarget target) {
        return ((GobletCallTarget) target).isLoaded;
    }

    @Override
    public void notifyOnLoad(CallTarget target) {
        GobletCallTarget own = (GobletCallTarget) target;
        DefaultRuntimeAccessor.INSTRUMENT.onLoad(own.getRootNode());
        own.isLoaded = true;
    }

    @Override
    public void invalidateCallTarget(CallTarget target, String reason) {
        ((GobletCallTarget) target).invalidate(reason);
    }

    @Override
    public DirectCallNode createDirectCallNode(CallTarget target) {
        return new GobletDirectCall(target);
    }

    @Override
    public IndirectCallNode createIndirectCallNode() {
        return new IndirectCallNode() {
            @Override
            public Object call(CallTarget target, Object... arguments) {
                return ((GobletCallTarget) target).call(this, arguments);
            }
        };
    }

    @Override
    public Object callInlined(Node location, CallTarget target, Object... arguments) {
        return ((GobletCallTarget) target).callOrInline(null, location, arguments);
    }

    @Override
    public Object callProfiled(CallTarget target, Object... arguments) {
        return ((GobletCallTarget) target).call(null, arguments);
    }

    @Override
    public void initializeProfile(CallTarget target, Class<?>[] argumentTypes) {
        // Arguments are not profiled: the nodes that read them check their types.
    }

    @Override
    public void reportPolymorphicSpecialize(Node source) {
        if (GobletCallTarget.around(source) instanceof GobletCallTarget function) {
            function.splitting.reportPolymorphism();
        }
    }

    @Override
    public boolean isGuestCallStackFrame(StackTraceElement element) {
        return GobletCallTarget.isGuestFrame(element);
    }

    // Loops and blocks.

    @Override
    public void onLoopCount(Node source, int iterations) {
        GobletLoop.report(source, iterations);
    }

    @Override
    public boolean pollBytecodeOSRBackEdge(BytecodeOSRNode node) {
        return pollBytecodeOSRBackEdge(node, 1);
    }

    @Override
    public boolean pollBytecodeOSRBackEdge(BytecodeOSRNode node, int count) {
        TruffleSafepoint.poll((Node) node);
        return GobletBytecodeLoop.of(node).count(count);
    }

    @Override
    public Object tryBytecodeOSR(BytecodeOSRNode node, long target, Object state, Runnable beforeTransfer,
            VirtualFrame frame) {
        return GobletBytecodeLoop.of(node).tryEnter(target, state, beforeTransfer, frame);
    }

    @Override
    public void onOSRNodeReplaced(BytecodeOSRNode node, Node oldNode, Node newNode, CharSequence reason) {
        // The function hears of it too, and a loop's code depends on the function's nodes.
    }

    /** Compiled loops run on their function's own frame, so only a language itself can ask for these two. */
    @Override
    public void transferOSRFrame(BytecodeOSRNode node, Frame source, Frame target, long bytecodeTarget,
            Object metadata) {
        restoreOSRFrame(node, source, target);
    }

    @Override
    public void restoreOSRFrame(BytecodeOSRNode node, Frame source, Frame target) {
        source.copyTo(0, target, 0, source.getFrameDescriptor().getNumberOfSlots());
    }

    @Override
    public boolean isOSRRootNode(RootNode root) {
        return false;
    }

    @Override
    public <T extends Node> BlockNode<T> createBlockNode(T[] elements, BlockNode.ElementExecutor<T> executor) {
        return new GobletBlock<>(elements, executor);
    }

    // What the compiler makes use of.

    @Override
    public Assumption createAlwaysValidAssumption() {
        return new GobletAssumption("<always valid>", true);
    }

    @Override
    public ThreadLocalHandshake getThreadLocalHandshake() {
        return handshake;
    }

    @Override
    public Object[] castArrayFixedLength(Object[] arguments, int length) {
        return arguments;
    }

    @Override
    public <T> T unsafeCast(Object value, Class<T> type, boolean condition, boolean nonNull, boolean exact) {
        return GobletVm.cast(value, type, condition, nonNull, exact);
    }

    @Override
    public <T> ThreadLocal<T> createTerminatingThreadLocal(Supplier<T> initially, Consumer<T> onTermination) {
        return ThreadLocal.withInitial(initially);
    }

    // Engines.

    @Override
    public OptionDescriptors getRuntimeOptionDescriptors() {
        return GobletEngine.OPTIONS;
    }

    @Override
    public boolean isLegacyCompilerOption(String key) {
        return false;
    }

    @Override
    public Object createRuntimeData(Object engine, OptionValues options, Function<String, TruffleLogger> loggers,
            SandboxPolicy policy) {
        return new GobletEngine(options, loggers);
    }

    @Override
    public void onEngineCreate(Object engine, Object data) {
        // The options were read with the data.
    }

    @Override
    public void onEnginePatch(Object data, OptionValues options, Function<String, TruffleLogger> loggers,
            SandboxPolicy policy) {
        ((GobletEngine) data).configure(options, loggers);
    }

    @Override
    public void shutdownCompilationForEngine(Object data) {
        ((GobletEngine) data).stopCompiling();
    }

    @Override
    public void onEngineClosed(Object data) {
        shutdownCompilationForEngine(data);
    }

    // An engine is never stored.

    @Override
    public boolean onEngineClosing(Object data) {
        return false;
    }

    @Override
    public boolean isStoreEnabled(OptionValues options) {
        return false;
    }

    @Override
    public Object tryLoadCachedEngine(OptionValues options, Function<String, TruffleLogger> loggers) {
        return null;
    }

    @Override
    public boolean onStoreCache(Object data, Path path, long cancelled) {
        throw new UnsupportedOperationException("goblet cannot store an engine");
    }

    // The layout of objects, by which Truffle measures a context's memory.

    @Override
    public int getObjectAlignment() {
        return OBJECT_ALIGNMENT;
    }

    @Override
    public int getArrayBaseOffset(Class<?> component) {
        int scale = getArrayIndexScale(component);
        return Math.ceilDiv(ARRAY_HEADER, scale) * scale;
    }

    @Override
    public int getArrayIndexScale(Class<?> component) {
        return switch (component.descriptorString()) {
            case "Z", "B" -> 1;
            case "S", "C" -> 2;
            case "J", "D" -> 8;
            default -> 4;
        };
    }

    @Override
    public int getBaseInstanceSize(Class<?> type) {
        return GobletVm.instanceSize(type);
    }

    @Override
    public int[] getFieldOffsets(Class<?> type, boolean withPrimitives, boolean withInherited) {
        IntStream own = Arrays.stream(GobletVm.fieldOffsets(type, withPrimitives));
        if (!withInherited || type.getSuperclass() == null) {
            return own.toArray();
        }
        return IntStream.concat(Arrays.stream(getFieldOffsets(type.getSuperclass(), withPrimitives, true)),
                own).toArray();
    }
}
