package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.ReplaceObserver;
import com.oracle.truffle.api.RootCallTarget;
import com.oracle.truffle.api.TruffleSafepoint;
import com.oracle.truffle.api.nodes.EncapsulatingNodeReference;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RootNode;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** A guest function. */
final class GobletCallTarget extends GobletUnit implements RootCallTarget, ReplaceObserver {
    private static final AtomicLong IDS = new AtomicLong();
    /** A function that is hot from its loops alone is left to those loops until it has been called this often. */
    private static final int MIN_CALLS = 3;
    /** Further calls that pass other types pass an array. */
    private static final int MAX_TYPED_ENTRIES = 4;

    final long id = IDS.incrementAndGet();
    private final RootNode root;
    final GobletSplitting splitting;
    /** The calls in the interpreter. */
    int calls;
    @CompilationFinal(dimensions = 1) Class<?>[] argumentTypes;
    private final List<GobletTypedEntry> typedEntries = new ArrayList<>(0);
    @CompilationFinal volatile boolean isLoaded;
    private volatile boolean hasStarted;
    /** Holds until a node is replaced. */
    private volatile GobletAssumption unchanged;

    /** {@code original} is the function that this is a split of, if any. */
    GobletCallTarget(GobletCallTarget original, RootNode root) {
        super(GobletEngine.of(root));
        this.root = root;
        splitting = new GobletSplitting(this, original, DefaultRuntimeAccessor.NODES.adoptChildrenAndCount(root));
    }

    /** The function that a node is in, if it has been called. */
    static GobletCallTarget around(Node node) {
        RootNode root = node == null ? null : node.getRootNode();
        return root == null
                ? null : (GobletCallTarget) DefaultRuntimeAccessor.NODES.getCallTargetWithoutInitialization(root);
    }

    @Override
    public RootNode getRootNode() {
        return root;
    }

    @Override
    public Object call(Object... arguments) {
        EncapsulatingNodeReference caller = EncapsulatingNodeReference.getCurrent();
        Node location = caller.set(null);
        try {
            return call(location, arguments);
        } finally {
            caller.set(location);
        }
    }

    @Override
    public Object call(Node location, Object... arguments) {
        GobletCode compiled = code;
        if (CompilerDirectives.inInterpreter()) {
            return compiled == null ? interpret(location, arguments) : enter(compiled, location, arguments);
        }
        Object result = GobletVm.call(this, location, arguments, compiled != null
                ? compiled.entry : GobletVm.entryOf(GobletCallTarget.class, "interpret"));
        Reference.reachabilityFence(compiled);
        return result;
    }

    /** Whether compiled code takes the function in. {@code site} is null for a call that must be inlined. */
    boolean isInlinedAt(GobletDirectCall site) {
        return CompilerDirectives.inCompiledCode()
                && CompilerDirectives.isPartialEvaluationConstant(this)
                && CompilerDirectives.isPartialEvaluationConstant(site)
                && GobletVm.code().inlining.accepts(this, site, GobletVm.depth(), GobletVm.graphSize());
    }

    /** Null if such calls must pass an array. */
    GobletTypedEntry typedEntry(Class<?>[] types, Class<?> result) {
        synchronized (typedEntries) {
            for (GobletTypedEntry entry : typedEntries) {
                if (entry.result == result && Arrays.equals(entry.types, types)) {
                    return entry;
                }
            }
            boolean hasRoom = typedEntries.size() < MAX_TYPED_ENTRIES;
            GobletTypedEntry entry = hasRoom ? GobletTypedEntry.create(this, types, result) : null;
            if (entry != null) {
                typedEntries.add(entry);
            }
            return entry;
        }
    }

    @TruffleBoundary
    private Object interpret(Node location, Object[] arguments) {
        if (!hasStarted) {
            start();
        }
        calls += calls < Integer.MAX_VALUE ? 1 : 0;
        warm(1);
        profile(arguments);
        if (calls >= MIN_CALLS || engine.compilesImmediately) {
            compileIfHot(engine.functionThreshold);
        }
        GobletCode compiled = code;
        return compiled == null ? invoke(location, arguments) : enter(compiled, location, arguments);
    }

    private void profile(Object[] arguments) {
        Class<?>[] widened = GobletTypes.widen(argumentTypes, arguments);
        if (widened != argumentTypes) {
            VarHandle.storeStoreFence();
            argumentTypes = widened;
        }
    }

    private synchronized void start() {
        if (!hasStarted) {
            splitting.keepUninitializedCopy();
            DefaultRuntimeAccessor.INSTRUMENT.onFirstExecution(root, true);
            hasStarted = true;
        }
    }

    boolean hasStarted() {
        return hasStarted;
    }

    @Override
    Object run(Node location, Object argument) {
        GobletCode.countCall();
        Object[] arguments = GobletVm.cast(argument, Object[].class, true, false, false);
        Class<?>[] types = argumentTypes;
        if (CompilerDirectives.inCompiledCode() && GobletVm.code().profilesArguments && types != null
                && types != GobletTypes.VARIED) {
            GobletTypes.speculate(types, arguments);
        }
        if (CompilerDirectives.inInterpreter()) {
            profile(arguments);
        }
        return invoke(location, arguments);
    }

    Object invoke(Node location, Object[] arguments) {
        return execute(this, location, new FrameWithoutBoxing(root.getFrameDescriptor(), arguments));
    }

    /** Each activation is a guest frame. The handlers keep the arguments alive, for stack walks to find. */
    @GobletVm.Inspected
    private static Object execute(GobletCallTarget target, Node location, FrameWithoutBoxing frame) {
        try {
            Object result = target.root.execute(frame);
            TruffleSafepoint.poll(target.root);
            return result;
        } catch (Throwable thrown) {
            DefaultRuntimeAccessor.LANGUAGE.addStackFrameInfo(location, target, thrown, frame);
            keep(target, location, frame);
            throw thrown;
        }
    }

    private static void keep(GobletCallTarget target, Node location, FrameWithoutBoxing frame) {}

    static boolean isGuestFrame(StackTraceElement element) {
        return element.getMethodName().equals("execute")
                && element.getClassName().equals(GobletCallTarget.class.getName());
    }

    @Override
    GobletCallTarget function() {
        return this;
    }

    @Override
    boolean prepare() {
        return DefaultRuntimeAccessor.NODES.prepareForCompilation(root, true, GobletCompiler.TIER, true);
    }

    synchronized GobletAssumption unchanged() {
        if (unchanged == null || !unchanged.isValid()) {
            unchanged = new GobletAssumption("the nodes of " + this);
        }
        return unchanged;
    }

    /** Drops all code that holds a copy of this function. */
    @TruffleBoundary
    void invalidate(CharSequence reason) {
        GobletAssumption assumption = unchanged;
        if (assumption != null) {
            assumption.invalidate(String.valueOf(reason));
        }
    }

    @Override
    public boolean nodeReplaced(Node oldNode, Node newNode, CharSequence reason) {
        invalidate(reason);
        return false;
    }

    @Override
    public String toString() {
        return splitting.isSplit() ? root + " <split " + id + ">" : root.toString();
    }
}
