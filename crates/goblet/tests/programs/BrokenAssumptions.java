// stress: speculate deoptimize

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.SwitchPoint;
import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/** Another thread, a collection or a deoptimization changes what optimized code would like to take for granted. */
public class BrokenAssumptions {
    static final int WARM = 12_000;

    public static void main(String[] args) throws Exception {
        closedArena();
        invalidatedSwitchPoint();
        clearedReference();
        for (int shape = 0; shape < 3; shape++) elidedLocks(shape);
        callers();
    }

    /** Runs the loop on another thread, and once that is under way, does what must end it. */
    static void interrupt(String name, Runnable loop, Runnable change) throws InterruptedException {
        var started = new CountDownLatch(1);
        Thread thread = Thread.ofPlatform().daemon().start(() -> {
            started.countDown();
            try {
                loop.run();
                System.out.println(name + ": ended");
            } catch (IllegalStateException e) {
                System.out.println(name + ": " + e.getMessage());
            }
        });
        started.await();
        Thread.sleep(150);
        change.run();
        thread.join();
    }

    static long scan(MemorySegment segment, long rounds, long mask) {
        long sum = 0;
        for (long i = 0; i < rounds; i++) sum += segment.get(ValueLayout.JAVA_BYTE, i & mask);
        return sum;
    }

    static void closedArena() throws InterruptedException {
        // So large that closing unmaps it.
        long size = 64 << 20;
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(size);
        for (int i = 0; i < 2000; i++) scan(segment, 50, size - 1);
        interrupt("a closed arena", () -> scan(segment, Long.MAX_VALUE, size - 1), arena::close);
    }

    static final SwitchPoint POINT = new SwitchPoint();

    static long whileValid(long limit) {
        long count = 0;
        while (count < limit && !POINT.hasBeenInvalidated()) count++;
        return count;
    }

    static void invalidatedSwitchPoint() throws InterruptedException {
        for (int i = 0; i < 2000; i++) whileValid(50);
        interrupt("a switch point", () -> whileValid(Long.MAX_VALUE),
                () -> SwitchPoint.invalidateAll(new SwitchPoint[] {POINT}));
    }

    static Object strong = new Object();
    static final WeakReference<Object> WEAK = new WeakReference<>(strong);

    static void clearedReference() throws InterruptedException {
        interrupt("a weak reference", () -> {
            while (!WEAK.refersTo(null)) {}
        }, () -> {
            strong = null;
            System.gc();
        });
    }

    static final Object SHARED = new Object();
    static long sink;

    static final class Local {
        int count;

        /** Recursive, so that a call remains and the object is allocated. */
        int walk(int depth) {
            return depth <= 0 ? ++count : walk(depth - 1) + walk(depth - 2);
        }
    }

    /** These deoptimize, and then loop for long enough to enter compiled code again with the monitors as they are. */
    static void privateAroundShared(int rounds, boolean isRare) {
        Local local = new Local();
        synchronized (local) {
            local.walk(3);
            synchronized (SHARED) {
                if (isRare) sink--;
                for (int i = 0; i < rounds; i++) sink += sink * 31 + i;
            }
        }
    }

    static void sharedAroundPrivate(int rounds, boolean isRare) {
        Local local = new Local();
        synchronized (SHARED) {
            synchronized (local) {
                local.walk(3);
                if (isRare) sink--;
                for (int i = 0; i < rounds; i++) sink += sink * 31 + i;
            }
        }
    }

    static void interleaved(int rounds, boolean isRare) {
        Local first = new Local(), second = new Local();
        synchronized (second) {
            synchronized (first) {
                synchronized (second) {
                    sink += first.walk(3) + second.walk(3);
                    if (isRare) sink--;
                    for (int i = 0; i < rounds; i++) sink += sink * 31 + i;
                }
            }
        }
    }

    static void nest(int shape, int rounds, boolean isRare) {
        switch (shape) {
            case 0 -> privateAroundShared(rounds, isRare);
            case 1 -> sharedAroundPrivate(rounds, isRare);
            default -> interleaved(rounds, isRare);
        }
    }

    static void elidedLocks(int shape) throws InterruptedException {
        Thread other = new Thread(() -> {
            synchronized (SHARED) {}
        });
        synchronized (SHARED) {
            for (int i = 0; i < WARM; i++) nest(shape, 3, false);
            nest(shape, 1_000_000, true);
            other.start();
            while (other.isAlive() && other.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            System.out.println("locks " + shape + ": held " + Thread.holdsLock(SHARED) + ", other " + other.getState());
        }
        other.join();
    }

    /** A lambda's class is hidden from stack traces, but it is the caller. */
    static void callers() throws ReflectiveOperationException {
        Supplier<MethodHandles.Lookup> reference = MethodHandles::lookup;
        var method = MethodHandles.class.getMethod("lookup");
        int hidden = 0, own = 0;
        for (int i = 0; i < WARM; i++) {
            hidden += reference.get().lookupClass().isHidden() ? 1 : 0;
            own += ((MethodHandles.Lookup) method.invoke(null)).lookupClass() == BrokenAssumptions.class ? 1 : 0;
        }
        System.out.println("callers: " + hidden + " hidden, " + own + " own");
    }
}
