package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The thread that compiles, hottest unit first. */
final class GobletCompiler implements Runnable {
    /** Languages see both tiers as Truffle's last, so they do no counting of their own. */
    static final int TIER = 2;
    /** While this many units wait, a function gets quick code first. */
    private static final int BACKLOG = 4;
    /** The parser recurses as deep as the guest's tree is. */
    private static final long STACK_SIZE = 128L << 20;

    /** Its lock guards the state of the units too. */
    private static final List<GobletUnit> QUEUE = new ArrayList<>();
    private static Thread thread;

    private GobletCompiler() {}

    @TruffleBoundary
    static void request(GobletUnit unit) {
        boolean isWanted = unit.engine.compiles(unit);
        synchronized (QUEUE) {
            unit.isAbandoned |= !isWanted;
            GobletCode present = unit.code;
            if (unit.isQueued || unit.isAbandoned || present != null && !present.isFirstTier) {
                return;
            }
            if (thread == null) {
                thread = new Thread(null, new GobletCompiler(), "Truffle compiler", STACK_SIZE, false);
                thread.setDaemon(true);
                thread.setContextClassLoader(null);
                thread.start();
            }
            QUEUE.add(unit);
            unit.isQueued = true;
            QUEUE.notifyAll();
            if (!unit.engine.compilesInBackground && Thread.currentThread() != thread) {
                await(unit);
            }
        }
    }

    private static void await(GobletUnit unit) {
        boolean wasInterrupted = false;
        while (unit.isQueued) {
            try {
                QUEUE.wait();
            } catch (InterruptedException interruption) {
                wasInterrupted = true;
            }
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }

    static void noteFailedGuard(GobletUnit unit, long place) {
        synchronized (QUEUE) {
            for (long known : unit.failedGuards) {
                if (known == place) {
                    return;
                }
            }
            unit.failedGuards = Arrays.copyOf(unit.failedGuards, unit.failedGuards.length + 1);
            unit.failedGuards[unit.failedGuards.length - 1] = place;
        }
    }

    @Override
    public void run() {
        while (true) {
            compileNext();
        }
    }

    private static void compileNext() {
        GobletUnit unit = takeHottest();
        try {
            if (unit.engine.compiles(unit) && unit.prepare()) {
                compile(unit);
            } else {
                unit.heat = 0;
            }
        } catch (RuntimeException | Error thrown) {
            fail(unit, thrown.toString());
        } finally {
            synchronized (QUEUE) {
                unit.isQueued = false;
                QUEUE.notifyAll();
            }
        }
    }

    private static GobletUnit takeHottest() {
        synchronized (QUEUE) {
            while (QUEUE.isEmpty()) {
                try {
                    QUEUE.wait();
                } catch (InterruptedException interruption) {
                    // Nothing ends this thread.
                    continue;
                }
            }
            // One whose callers have been compiled meanwhile has stopped growing.
            GobletUnit hottest = QUEUE.getFirst();
            for (GobletUnit unit : QUEUE) {
                hottest = unit.heat - unit.earlierHeat > hottest.heat - hottest.earlierHeat ? unit : hottest;
            }
            for (GobletUnit unit : QUEUE) {
                unit.earlierHeat += (unit.heat - unit.earlierHeat) / 2;
            }
            QUEUE.remove(hottest);
            hottest.earlierHeat = 0;
            return hottest;
        }
    }

    private static void compile(GobletUnit unit) {
        GobletEngine engine = unit.engine;
        if (++unit.compilations > engine.maximumCompilations) {
            // That is no fault of the compiler's, so it is only traced.
            unit.isAbandoned = true;
            engine.trace("failed", unit,
                    "it keeps deoptimizing: its code was dropped " + engine.maximumCompilations + " times");
            return;
        }
        long start = System.nanoTime();
        boolean isFirstTier = engine.hasTiers && unit.code == null && unit instanceof GobletCallTarget && isBusy();
        GobletCode code = new GobletCode(unit, engine.inlines, isFirstTier);
        String failure = evaluate(code);
        if (failure != null && code.inlining.count() > 0) {
            // The fault may be a callee's.
            code = new GobletCode(unit, false, false);
            failure = evaluate(code);
        }
        if (code.graph != null) {
            engine.log("graph of " + unit + "\n" + code.graph);
            code.graph = null;
        }
        if (failure != null) {
            fail(unit, failure);
            return;
        }
        long millis = (System.nanoTime() - start) / 1_000_000;
        String tier = code.isFirstTier ? "first tier, " : "";
        engine.trace("done", unit,
                tier + millis + " ms, " + code.size + " bytes, " + code.inlining.count() + " calls inlined");
        if (!code.activate()) {
            engine.trace("inval.", unit, "an assumption failed during the compilation");
        }
    }

    private static boolean isBusy() {
        synchronized (QUEUE) {
            return QUEUE.size() >= BACKLOG;
        }
    }

    private static String evaluate(GobletCode code) {
        long[] failedGuards;
        synchronized (QUEUE) {
            failedGuards = code.unit.failedGuards;
        }
        code.assume(code.unit.function().unchanged());
        return GobletVm.compile(code, failedGuards, code.unit.engine.dumps(code.unit));
    }

    private static void fail(GobletUnit unit, String reason) {
        unit.isAbandoned = true;
        GobletEngine engine = unit.engine;
        if (engine.failureAction == GobletEngine.FailureAction.Silent) {
            engine.trace("failed", unit, reason);
        } else if (engine.failureAction == GobletEngine.FailureAction.Throw) {
            engine.trace("failed", unit, reason);
            unit.failure = new IllegalStateException("cannot compile " + unit + ": " + reason);
        } else {
            engine.report("failed", unit, reason);
        }
        if (engine.failureAction == GobletEngine.FailureAction.ExitVM) {
            System.exit(255);
        }
    }
}
