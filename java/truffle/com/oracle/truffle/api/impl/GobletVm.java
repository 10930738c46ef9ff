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

    /** Stack walks read the method's locals, so its code has a state at each call. */
    @Retention(RetentionPolicy.RUNTIME)
    @interface Inspected {}

    /**
     * Partially evaluates a method of the code's unit, with no speculation at the given places.
     *
     * @return null, or why it has failed
     */
    static native String compile(GobletCode code, String root, long[] failedGuards, boolean keepsGraph);

    /** Runs compiled code. The caller must keep its {@link GobletCode} alive meanwhile. */
    static native Object call(GobletUnit unit, Node location, Object argument, int entry);

    /** The same for a typed entry. Only a frame that is deoptimized just before the call runs the body. */
    static Object callTyped(GobletTypedEntry unit, Node location, Object r0, Object r1, Object r2, Object r3,
            Object r4, Object r5, long p0, long p1, long p2, long p3, int entry) {
        return unit.runTyped(location, r0, r1, r2, r3, r4, r5, p0, p1, p2, p3);
    }

    static long callForBits(GobletTypedEntry unit, Node location, Object r0, Object r1, Object r2, Object r3,
            Object r4, Object r5, long p0, long p1, long p2, long p3, int entry) {
        return unit.runForBits(location, r0, r1, r2, r3, r4, r5, p0, p1, p2, p3);
    }

    /** What those three take to run a method of the runtime. The compiler folds it. */
    @AtCompileTime
    static native int entryOf(Class<?> holder, String method);

    /** Keeps new calls out of the code, and has its frames deoptimized before they run on. */
    static native void invalidate(GobletCode[] all);

    /** Has a thread's frames deoptimized. Their code stays valid. */
    static native void deoptimize(Thread thread);

    /** Whether this is the build of an executable, where no guest code is compiled. */
    static native boolean isBuilding();

    /** How many threads the VM would compile on. */
    static native int compilerThreads();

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
