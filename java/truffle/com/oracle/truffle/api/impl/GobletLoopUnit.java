package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.CompilationFinal;
import com.oracle.truffle.api.frame.FrameDescriptor;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.ExplodeLoop;
import com.oracle.truffle.api.nodes.Node;

/**
 * A loop that is compiled on its own, to be entered from the interpreter with the frame of its function.
 *
 * <p>That frame is a real object. Unless a closure may share it, compiled code borrows it: it reads the slots once,
 * keeps them in registers, and writes them back when it ends or deoptimizes.
 */
abstract class GobletLoopUnit extends GobletUnit {
    /** In place of a tag that differs from one entry to the next. */
    private static final byte ANY_TAG = -1;

    private static final long DESCRIPTOR = GobletVm.fieldOffset(FrameWithoutBoxing.class, "descriptor");
    private static final long ARGUMENTS = GobletVm.fieldOffset(FrameWithoutBoxing.class, "arguments");
    private static final long TAGS = GobletVm.fieldOffset(FrameWithoutBoxing.class, "indexedTags");
    private static final long PRIMITIVES = GobletVm.fieldOffset(FrameWithoutBoxing.class, "indexedPrimitiveLocals");
    private static final long OBJECTS = GobletVm.fieldOffset(FrameWithoutBoxing.class, "indexedLocals");
    private static final long AUXILIARY = GobletVm.fieldOffset(FrameWithoutBoxing.class, "auxiliarySlots");

    private final GobletCallTarget function;
    @CompilationFinal private FrameDescriptor descriptor;
    /** The tags that the slots are expected to have at the entry. */
    @CompilationFinal(dimensions = 1) private byte[] tags;
    @CompilationFinal private boolean borrows;

    GobletLoopUnit(GobletCallTarget function) {
        super(function.engine);
        this.function = function;
    }

    /** Initializing this class throws a {@link LinkageError} if frames lack one of those fields. */
    static void checkFrames() {}

    /** Runs the loop to its end. */
    abstract Object resume(VirtualFrame frame);

    @Override
    final GobletCallTarget function() {
        return function;
    }

    /** Asks for code if the loop is hot, unless its whole function is about to get some. */
    final void compileIfHot(VirtualFrame frame) {
        if (engine.compilesLoops && heat >= engine.loopThreshold && !function.isQueued && !isQueued && !isAbandoned
                && frame instanceof FrameWithoutBoxing own) {
            observe(own);
            compileIfHot(engine.loopThreshold);
        }
    }

    private void observe(FrameWithoutBoxing frame) {
        byte[] seen = array(frame, TAGS, byte[].class).clone();
        boolean isFirst = descriptor == null;
        borrows = (isFirst || borrows && descriptor == frame.getFrameDescriptor())
                && !DefaultRuntimeAccessor.FRAME.getMaterializeCalled(frame.getFrameDescriptor());
        for (int slot = 0; borrows && !isFirst && slot < seen.length; slot++) {
            seen[slot] = seen[slot] == tags[slot] ? seen[slot] : ANY_TAG;
        }
        tags = seen;
        descriptor = isFirst || descriptor == frame.getFrameDescriptor() ? frame.getFrameDescriptor() : descriptor;
    }

    @Override
    final Object run(Node location, Object argument) {
        FrameWithoutBoxing frame = (FrameWithoutBoxing) argument;
        if (!borrows) {
            return resume(frame);
        }
        if (!isAsExpected(frame)) {
            CompilerDirectives.transferToInterpreterAndInvalidate();
            observe(frame);
            return resume(frame);
        }
        FrameWithoutBoxing borrowed = borrow(frame);
        try {
            return resume(borrowed);
        } finally {
            CompilerDirectives.materialize(borrowed);
        }
    }

    @ExplodeLoop(kind = ExplodeLoop.LoopExplosionKind.FULL_UNROLL)
    private boolean isAsExpected(FrameWithoutBoxing frame) {
        if (frame.getFrameDescriptor() != descriptor || DefaultRuntimeAccessor.FRAME.getMaterializeCalled(descriptor)) {
            return false;
        }
        byte[] actual = array(frame, TAGS, byte[].class);
        int differences = 0;
        for (int slot = 0; slot < tags.length; slot++) {
            differences |= tags[slot] == ANY_TAG ? 0 : actual[slot] ^ tags[slot];
        }
        return differences == 0;
    }

    /** Stores in each slot what it holds anyway, which is how the compiler gets to know the values. */
    @ExplodeLoop
    private FrameWithoutBoxing borrow(FrameWithoutBoxing frame) {
        byte[] realTags = array(frame, TAGS, byte[].class);
        long[] realPrimitives = array(frame, PRIMITIVES, long[].class);
        Object[] realObjects = array(frame, OBJECTS, Object[].class);
        Object[] arguments = frame.getArguments();
        Object auxiliary = GobletVm.reference(frame, AUXILIARY);
        byte[] ownTags = GobletVm.borrow(realTags, tags.length);
        long[] primitives = GobletVm.borrow(realPrimitives, tags.length);
        Object[] objects = GobletVm.borrow(realObjects, tags.length);
        for (int slot = 0; slot < tags.length; slot++) {
            ownTags[slot] = tags[slot] == ANY_TAG ? realTags[slot] : tags[slot];
            primitives[slot] = tags[slot] == FrameWithoutBoxing.INT_TAG
                    ? (int) realPrimitives[slot] & 0xFFFFFFFFL : realPrimitives[slot];
            objects[slot] = realObjects[slot];
        }
        FrameWithoutBoxing borrowed =
                GobletVm.borrow(GobletVm.cast(frame, FrameWithoutBoxing.class, true, true, true), 0);
        GobletVm.declare(borrowed, DESCRIPTOR, descriptor);
        GobletVm.declare(borrowed, ARGUMENTS, arguments);
        GobletVm.declare(borrowed, TAGS, ownTags);
        GobletVm.declare(borrowed, PRIMITIVES, primitives);
        GobletVm.declare(borrowed, OBJECTS, objects);
        GobletVm.declare(borrowed, AUXILIARY, auxiliary);
        return borrowed;
    }

    private static <T> T array(FrameWithoutBoxing frame, long offset, Class<T> type) {
        return GobletVm.cast(GobletVm.reference(frame, offset), type, true, true, true);
    }
}
