package com.oracle.truffle.api.impl;

import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import java.util.Arrays;

/** The threads that compile. They start as the backlog grows, and end when they have been idle for a while. */
final class GobletCompiler extends Thread {
    /** Languages see both tiers as Truffle's last, so they do no counting of their own. */
    static final int TIER = 2;
    /** While this many units wait, a function gets quick code first. */
    private static final int BACKLOG = 4;
    private static final int LARGE_BACKLOG = 32;
    /** The parser recurses as deep as the guest's tree is. */
    private static final long STACK_SIZE = 128L << 20;
    private static final long IDLE_MILLIS = 10_000;

    /** Its lock guards the state of the units too. */
    private static final GobletQueue QUEUE = new GobletQueue();
    private static int threads;

    private GobletCompiler() {
        super(null, null, "Truffle compiler", STACK_SIZE, false);
        setDaemon(true);
        setContextClassLoader(null);
    }

    @TruffleBoundary
    static void request(GobletUnit unit) {
        if (GobletVm.isBuilding()) {
            unit.heat = 0;
            return;
        }
        boolean isWanted = unit.engine.compiles(unit);
        synchronized (QUEUE) {
            unit.isAbandoned |= !isWanted;
            GobletCode present = unit.code;
            if (unit.isQueued || unit.isAbandoned || present != null && !present.isFirstTier) {
                return;
            }
            int most = unit.engine.compilerThreads > 0 ? unit.engine.compilerThreads : GobletVm.compilerThreads();
            if (threads < most && QUEUE.size() >= BACKLOG * threads) {
                new GobletCompiler().start();
                threads++;
            }
            QUEUE.add(unit);
            unit.isQueued = true;
            QUEUE.notifyAll();
            if (!unit.engine.compilesInBackground && !(Thread.currentThread() instanceof GobletCompiler)) {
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
        while (compileNext()) {
            // It holds nothing of the last unit while it waits.
            continue;
        }
    }

    private static boolean compileNext() {
        GobletUnit unit = take();
        if (unit == null) {
            return false;
        }
        try {
            if (unit.engine.compiles(unit) && unit.prepare()) {
                compile(unit);
            } else {
                unit.heat = 0;
            }
        } catch (OutOfMemoryError full) {
            // The program may yet free some.
            unit.heat = 0;
        } catch (RuntimeException | Error thrown) {
            fail(unit, thrown.toString());
        } finally {
            synchronized (QUEUE) {
                unit.isQueued = false;
                QUEUE.notifyAll();
            }
        }
        return true;
    }

    /** Null if this thread is to end. */
    private static GobletUnit take() {
        synchronized (QUEUE) {
            long end = System.nanoTime() / 1_000_000 + IDLE_MILLIS;
            while (QUEUE.size() == 0) {
                long left = end - System.nanoTime() / 1_000_000;
                if (left <= 0) {
                    threads--;
                    return null;
                }
                try {
                    QUEUE.wait(left);
                } catch (InterruptedException interruption) {
                    // Only idleness ends this thread.
                    continue;
                }
            }
            return QUEUE.take();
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
        boolean isBusy = isBusy();
        boolean isFirstTier = engine.hasTiers && unit.code == null && unit instanceof GobletCallTarget
                && (isBusy || engine.startsInFirstTier);
        GobletCode code = new GobletCode(unit, engine.inlines, isFirstTier, isBusy);
        String failure = evaluate(code);
        if (failure != null && (isFirstTier || code.inlining.count() > 0)) {
            // The fault may be a callee's, or the interpreter may count on the profile of its arguments.
            code = new GobletCode(unit, false, false, isBusy);
            failure = evaluate(code);
        }
        if (failure != null && GobletBlock.divideLarge(unit.function())) {
            code = new GobletCode(unit, false, false, isBusy);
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

    /** Whether more functions would only wait for their code. It takes no lock, so the answer may be a little old. */
    static boolean isSwamped() {
        return QUEUE.size() >= LARGE_BACKLOG;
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
        return GobletVm.compile(code, code.unit.root(), failedGuards, code.unit.engine.dumps(code.unit));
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
