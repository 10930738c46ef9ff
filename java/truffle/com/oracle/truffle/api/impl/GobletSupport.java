package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.Assumption;
import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives;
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
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.graalvm.options.OptionDescriptors;
import org.graalvm.options.OptionValues;
import org.graalvm.polyglot.SandboxPolicy;

/**
 * What Truffle's own packages ask of a runtime. Releases differ in that, so this has the methods of several. Whatever
 * else a release declares is answered as Truffle's interpreter would: the VM lets this class extend that final one.
 */
final class GobletSupport extends DefaultRuntimeAccessor.DefaultRuntimeSupport {
    private static final int OBJECT_ALIGNMENT = 8;
    private static final int ARRAY_HEADER = 12;

    private final ThreadLocalHandshake handshake = new GobletHandshake();
    private final AbstractFastThreadLocal threads = new GobletThreads();

    GobletSupport(Object permission) {
        super(permission);
    }

    // Functions and calls.

    public RootCallTarget newCallTarget(CallTarget source, RootNode root) {
        return new GobletCallTarget((GobletCallTarget) source, root);
    }

    public long getCallTargetId(CallTarget target) {
        return target instanceof GobletCallTarget own ? own.id : 0;
    }

    public boolean isLoaded(CallTarget target) {
        return ((GobletCallTarget) target).isLoaded;
    }

    public void notifyOnLoad(CallTarget target) {
        GobletCallTarget own = (GobletCallTarget) target;
        DefaultRuntimeAccessor.INSTRUMENT.onLoad(own.getRootNode());
        own.isLoaded = true;
    }

    public void invalidateCallTarget(CallTarget target, String reason) {
        ((GobletCallTarget) target).invalidate(reason);
    }

    public DirectCallNode createDirectCallNode(CallTarget target) {
        return new GobletDirectCall(target);
    }

    public IndirectCallNode createIndirectCallNode() {
        return new IndirectCallNode() {
            @Override
            public Object call(CallTarget target, Object... arguments) {
                return ((GobletCallTarget) target).call(this, arguments);
            }
        };
    }

    public Object callInlined(Node location, CallTarget target, Object... arguments) {
        GobletCallTarget own = (GobletCallTarget) target;
        return own.isInlinedAt(null) ? own.invoke(location, arguments) : own.call(location, arguments);
    }

    public Object callProfiled(CallTarget target, Object... arguments) {
        return ((GobletCallTarget) target).call(null, arguments);
    }

    public void reportPolymorphicSpecialize(Node source) {
        if (GobletCallTarget.around(source) instanceof GobletCallTarget function) {
            function.splitting.reportPolymorphism();
        }
    }

    public boolean isGuestCallStackFrame(StackTraceElement element) {
        return GobletCallTarget.isGuestFrame(element);
    }

    // Loops and blocks.

    public void onLoopCount(Node source, int iterations) {
        GobletLoop.report(source, iterations);
    }

    public boolean pollBytecodeOSRBackEdge(BytecodeOSRNode node) {
        return pollBytecodeOSRBackEdge(node, 1);
    }

    public boolean pollBytecodeOSRBackEdge(BytecodeOSRNode node, int count) {
        TruffleSafepoint.poll((Node) node);
        return GobletBytecodeLoop.of(node).count(count);
    }

    public Object tryBytecodeOSR(BytecodeOSRNode node, long target, Object state, Runnable beforeTransfer,
            VirtualFrame frame) {
        return GobletBytecodeLoop.of(node).tryEnter(target, state, beforeTransfer, frame);
    }

    /** Compiled loops run on their function's own frame, so only a language itself can ask for these two. */
    public void transferOSRFrame(BytecodeOSRNode node, Frame source, Frame target, long bytecodeTarget,
            Object metadata) {
        restoreOSRFrame(node, source, target);
    }

    public void restoreOSRFrame(BytecodeOSRNode node, Frame source, Frame target) {
        source.copyTo(0, target, 0, source.getFrameDescriptor().getNumberOfSlots());
    }

    public <T extends Node> BlockNode<T> createBlockNode(T[] elements, BlockNode.ElementExecutor<T> executor) {
        return new GobletBlock<>(elements, executor);
    }

    // What the compiler makes use of.

    public Assumption createAlwaysValidAssumption() {
        return new GobletAssumption("<always valid>", true);
    }

    public ThreadLocalHandshake getThreadLocalHandshake() {
        return handshake;
    }

    public AbstractFastThreadLocal getContextThreadLocal() {
        return threads;
    }

    public Object[] castArrayFixedLength(Object[] arguments, int length) {
        if (CompilerDirectives.inCompiledCode() && arguments.length != length) {
            CompilerDirectives.transferToInterpreter();
        }
        return arguments;
    }

    public <T> T unsafeCast(Object value, Class<T> type, boolean condition, boolean nonNull, boolean exact) {
        return GobletVm.cast(value, type, condition, nonNull, exact);
    }

    // Engines.

    public OptionDescriptors getRuntimeOptionDescriptors() {
        return GobletEngine.OPTIONS;
    }

    public Object createRuntimeData(Object engine, OptionValues options, Function<String, TruffleLogger> loggers,
            SandboxPolicy policy) {
        return new GobletEngine(options, loggers);
    }

    public void onEnginePatch(Object data, OptionValues options, Function<String, TruffleLogger> loggers,
            SandboxPolicy policy) {
        ((GobletEngine) data).configure(options, loggers);
    }

    public void shutdownCompilationForEngine(Object data) {
        ((GobletEngine) data).stopCompiling();
    }

    public void onEngineClosed(Object data) {
        shutdownCompilationForEngine(data);
    }

    public void flushCompileQueue(Object data) {
        shutdownCompilationForEngine(data);
    }

    // The layout of objects, by which Truffle measures a context's memory.

    public boolean supportsHeapMemoryLimits() {
        return true;
    }

    public int getObjectAlignment() {
        return OBJECT_ALIGNMENT;
    }

    public int getArrayBaseOffset(Class<?> component) {
        int scale = getArrayIndexScale(component);
        return Math.ceilDiv(ARRAY_HEADER, scale) * scale;
    }

    public int getArrayIndexScale(Class<?> component) {
        return switch (component.descriptorString()) {
            case "Z", "B" -> 1;
            case "S", "C" -> 2;
            case "J", "D" -> 8;
            default -> 4;
        };
    }

    public int getBaseInstanceSize(Class<?> type) {
        return GobletVm.instanceSize(type);
    }

    public int[] getFieldOffsets(Class<?> type, boolean withPrimitives, boolean withInherited) {
        IntStream own = Arrays.stream(GobletVm.fieldOffsets(type, withPrimitives));
        if (!withInherited || type.getSuperclass() == null) {
            return own.toArray();
        }
        return IntStream.concat(Arrays.stream(getFieldOffsets(type.getSuperclass(), withPrimitives, true)),
                own).toArray();
    }
}
