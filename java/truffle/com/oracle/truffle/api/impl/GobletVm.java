package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.nodes.Node;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** What the runtime asks of goblet's VM, and says to its compiler. */
final class GobletVm {
    private GobletVm() {}

    /** The compiler calls the method instead of compiling the call. Its arguments must be constants. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface AtCompileTime {}

    /** Stack walks read the method's locals, so only a partial evaluation compiles it. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Inspected {}

    /**
     * Partially evaluates {@link GobletUnit#runRoot} for the code's unit, with no speculation at the given places.
     *
     * @return null, or why it has failed
     */
    static native String compile(GobletCode code, long[] failedGuards, boolean keepsGraph);

    /** Runs compiled code. The caller must keep its {@link GobletCode} alive meanwhile. */
    static native Object call(GobletUnit unit, Node location, Object argument, int entry);

    /** Keeps new calls out of the code, and has its frames deoptimized before they run on. */
    static native void invalidate(GobletCode[] all);

    /** Has the frames of all code deoptimized, which stays valid. */
    static native void deoptimizeAll();

    static native int listFrames(int first, Object[] targetsAndCallNodes, long[] ids);

    static native Object frameAt(long id, GobletCallTarget target, boolean writable);

    static native int instanceSize(Class<?> type);

    static native int[] fieldOffsets(Class<?> type, boolean withPrimitives);

    static native long fieldOffset(Class<?> type, String name);

    /** The reference at an offset that {@link #fieldOffset} gave for the object's class. */
    static native Object reference(Object object, long offset);

    // The compiler replaces the rest. A frame that is deoptimized just before one of them runs its body.

    /** The code that is being compiled. */
    static GobletCode code() {
        return null;
    }

    /** How many guest frames the compiler is in. */
    static int depth() {
        return 0;
    }

    /** How many nodes it has made so far. */
    static int graphSize() {
        return 0;
    }

    /** A cast that nothing checks. */
    @SuppressWarnings("unchecked")
    static <T> T cast(Object value, Class<T> type, boolean condition, boolean nonNull, boolean exact) {
        return (T) value;
    }

    /**
     * Another name for an object, which is the only one in use until it is passed to {@code
     * CompilerDirectives.materialize}. What is stored through it may stay in registers until then.
     */
    static <T> T borrow(T object, int length) {
        return object;
    }

    /** Says what a field of a borrowed object holds. */
    static void declare(Object borrowed, long offset, Object value) {}
}
