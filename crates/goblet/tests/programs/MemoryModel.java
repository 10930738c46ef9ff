import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Litmus tests: two threads race on many fresh states, and no outcome that the memory model forbids may appear. */
public class MemoryModel {
    static final class State {
        int x, y, r1, r2, r3;
        volatile int v, w;
        volatile long wide;
        final byte[] bytes = new byte[2];
        final ReentrantLock lock = new ReentrantLock();
        Immutable published;
    }

    static final class Immutable {
        final int value;
        final int[] array;

        Immutable(int value) {
            this.value = value;
            this.array = new int[] {value};
        }
    }

    static final VarHandle X = handle("x"), Y = handle("y");
    static int rounds = 30, statesInRound = 500;

    static VarHandle handle(String field) {
        try {
            return MethodHandles.lookup().findVarHandle(State.class, field, int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** The threads meet before each round, and run through its states in the same order. */
    static void act(Consumer<State> actor, State[][] states, AtomicInteger arrivals) {
        for (int round = 0; round < states.length; round++) {
            // With the states in both caches, a load is quick and a store is slow. That is when they change places.
            for (State state : states[round]) X.getOpaque(state);
            arrivals.incrementAndGet();
            for (int spins = 0; arrivals.get() < 2 * (round + 1); spins++) {
                if (spins > 2000) Thread.yield();
            }
            for (State state : states[round]) actor.accept(state);
        }
    }

    static void race(String name, Consumer<State> first, Consumer<State> second, Predicate<State> isForbidden) throws InterruptedException {
        System.out.println(name + ": " + count(first, second, isForbidden));
    }

    /** The same actors without their synchronization must show the outcome, or else the threads do not really race. */
    static void control(String name, Consumer<State> first, Consumer<State> second, Predicate<State> isRacy) throws InterruptedException {
        System.out.println(name + " races: " + (count(first, second, isRacy) > 0));
    }

    static int count(Consumer<State> first, Consumer<State> second, Predicate<State> hasOutcome) throws InterruptedException {
        var states = new State[rounds][statesInRound];
        for (State[] round : states) java.util.Arrays.setAll(round, index -> new State());
        var arrivals = new AtomicInteger();
        Thread other = Thread.ofPlatform().start(() -> act(first, states, arrivals));
        act(second, states, arrivals);
        other.join();
        int count = 0;
        for (State[] round : states) for (State state : round) count += hasOutcome.test(state) ? 1 : 0;
        return count;
    }

    /** A read that left its loop would make this hang. The waiter spins until its loop is compiled. */
    static void progress(String name, Consumer<State> waiter, Consumer<State> signal) throws InterruptedException {
        var state = new State();
        Thread thread = Thread.ofPlatform().start(() -> waiter.accept(state));
        Thread.sleep(Math.min(rounds, 500));
        signal.accept(state);
        thread.join();
        System.out.println(name + " ends");
    }

    static void locked(State s, Runnable action) {
        s.lock.lock();
        try {
            action.run();
        } finally {
            s.lock.unlock();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        // An argument asks for that many short rounds, and for the controls. Both need two idle processors.
        if (args.length > 0) {
            rounds = Integer.parseInt(args[0]);
            statesInRound = 10;
        }

        // A store must not pass a later load. The processor itself does that, unless it is told not to.
        Predicate<State> neitherSaw = s -> s.r1 == 0 && s.r2 == 0;
        if (args.length > 0) control("Dekker, plain", s -> { s.x = 1; s.r1 = s.y; }, s -> { s.y = 1; s.r2 = s.x; }, neitherSaw);
        race("Dekker, volatile", s -> { s.v = 1; s.r1 = s.w; }, s -> { s.w = 1; s.r2 = s.v; }, neitherSaw);
        race("Dekker, volatile mode", s -> { X.setVolatile(s, 1); s.r1 = (int) Y.getVolatile(s); },
                s -> { Y.setVolatile(s, 1); s.r2 = (int) X.getVolatile(s); }, neitherSaw);
        race("Dekker, fences", s -> { s.x = 1; VarHandle.fullFence(); s.r1 = s.y; }, s -> { s.y = 1; VarHandle.fullFence(); s.r2 = s.x; }, neitherSaw);
        race("Dekker, exchange", s -> { s.r1 = (int) X.getAndSet(s, 1) + (int) Y.getVolatile(s); },
                s -> { s.r2 = (int) Y.getAndSet(s, 1) + (int) X.getVolatile(s); }, neitherSaw);

        // Who sees the flag sees the data, even if it has read that before. The compiler would like to reuse the first read.
        Predicate<State> stale = s -> s.r2 == 1 && s.r3 == 0;
        race("message, volatile", s -> { s.x = 1; s.v = 1; }, s -> { s.r1 = s.x; s.r2 = s.v; s.r3 = s.x; }, stale);
        race("message, release and acquire", s -> { s.x = 1; Y.setRelease(s, 1); }, s -> { s.r1 = s.x; s.r2 = (int) Y.getAcquire(s); s.r3 = s.x; }, stale);
        race("message, fences", s -> { s.x = 1; VarHandle.releaseFence(); s.y = 1; }, s -> { s.r1 = s.x; s.r2 = s.y; VarHandle.acquireFence(); s.r3 = s.x; }, stale);
        race("message, monitor", s -> { s.x = 1; synchronized (s) { s.y = 1; } }, s -> { s.r1 = s.x; synchronized (s) { s.r2 = s.y; } s.r3 = s.x; }, stale);
        race("message, overwritten", s -> { s.x = 1; s.v = 1; s.x = 2; }, s -> { s.r2 = s.v; s.r3 = s.x; }, stale);
        race("coherence, opaque", s -> X.setOpaque(s, 1), s -> { s.r1 = s.x; s.r2 = (int) X.getOpaque(s); s.r3 = (int) X.getOpaque(s); }, stale);

        race("final fields", s -> s.published = new Immutable(s.r3 + 1), s -> {
            Immutable seen = s.published;
            s.r1 = seen == null ? 2 : seen.value + seen.array[0];
        }, s -> s.r1 != 2);

        Predicate<State> lost = s -> s.x != 2;
        Consumer<State> inMonitor = s -> { synchronized (s) { s.x++; } }, inLock = s -> locked(s, () -> s.x++);
        Consumer<State> retrying = s -> { for (int old = 0; !X.weakCompareAndSet(s, old, old + 1); ) old = (int) X.getOpaque(s); };
        if (args.length > 0) control("exclusion, none", s -> s.x++, s -> s.x++, lost);
        race("exclusion, monitor", inMonitor, inMonitor, lost);
        race("exclusion, lock", inLock, inLock, lost);
        race("atomic updates", retrying, s -> X.getAndAdd(s, 1), lost);
        race("whole longs", s -> s.wide = -1, s -> s.r1 = Long.bitCount(s.wide), s -> s.r1 % 64 != 0);
        race("neighbouring bytes", s -> s.bytes[0] = 1, s -> s.bytes[1] = 1, s -> s.bytes[0] + s.bytes[1] != 2);

        progress("volatile", s -> { while (s.v == 0) {} }, s -> s.v = 1);
        progress("opaque", s -> { while ((int) X.getOpaque(s) == 0) {} }, s -> X.setOpaque(s, 1));
        progress("acquire", s -> { while ((int) X.getAcquire(s) == 0) {} }, s -> X.setRelease(s, 1));
        progress("monitor", s -> { while (true) synchronized (s) { if (s.x != 0) return; } }, s -> { synchronized (s) { s.x = 1; } });
    }
}
