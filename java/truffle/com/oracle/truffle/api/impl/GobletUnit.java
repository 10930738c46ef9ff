package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.nodes.Node;
import java.lang.ref.Reference;
import java.util.List;

/** What is compiled as one: a guest function, or a loop that is entered while it runs. */
abstract class GobletUnit {
    final GobletEngine engine;
    /** What new calls run, or null for the interpreter. */
    GobletCode code;
    /** The calls and loop iterations in the interpreter since the last code was dropped. Threads race for it. */
    int heat;

    // The rest changes only under the compiler's lock.
    volatile boolean isQueued;
    /** Whether it stays in the interpreter for good. */
    volatile boolean isAbandoned;
    int compilations;
    /** While it waits for the compiler: its work when the queue last looked, and how fast that has grown of late. */
    float lastWork;
    float urgency;
    /** The instructions at which a guard of its code has failed. */
    long[] failedGuards = {};
    /** What the next call throws, under {@code engine.CompilationFailureAction=Throw}. */
    volatile RuntimeException failure;

    GobletUnit(GobletEngine engine) {
        this.engine = engine;
    }

    abstract Object run(Node location, Object argument);

    /**
     * The method that is partially evaluated, with this unit as a constant. A call of invalid code runs it as it is.
     * Stack walks know it by the {@code run} that its name starts with.
     */
    String root() {
        return "runRoot";
    }

    final Object runRoot(Node location, Object argument) {
        if (CompilerDirectives.inInterpreter()) {
            dropInvalidCode();
        } else if (GobletHandshake.isPending()) {
            CompilerDirectives.transferToInterpreter();
        }
        return run(location, argument);
    }

    @TruffleBoundary
    private void dropInvalidCode() {
        GobletCode present = code;
        if (present != null && !present.isValid()) {
            GobletCode.invalidate(List.of(present), "a class overrides a method, or the heap is full");
        }
    }

    /** The function that this is, or is a part of. */
    abstract GobletCallTarget function();

    /** Runs on the compiler's thread. Returns whether the unit is ready to be compiled. */
    abstract boolean prepare();

    final Object enter(GobletCode compiled, Node location, Object argument) {
        Object result = GobletVm.call(this, location, argument, compiled.entry);
        Reference.reachabilityFence(compiled);
        return result;
    }

    /** Grows by one for each call or iteration in the interpreter that better code would save. */
    final float work() {
        GobletCode present = code;
        return heat + (present == null ? 0 : present.work());
    }

    final void warm(int amount) {
        heat = (int) Math.min((long) heat + amount, Integer.MAX_VALUE);
    }

    /** Asks for code if the unit is hot. Each compilation that did not last makes it wait longer for the next. */
    final void compileIfHot(int threshold) {
        if ((engine.compilesImmediately || heat / (1 + compilations) >= threshold) && !isQueued && !isAbandoned) {
            GobletCompiler.request(this);
        }
        RuntimeException pending = failure;
        if (pending != null) {
            failure = null;
            throw pending;
        }
    }
}
