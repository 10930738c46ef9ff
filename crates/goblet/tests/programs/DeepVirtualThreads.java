// stress: cycles deoptimize speculate
import java.util.*;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads that yield far down their stacks, so that most frames stay frozen while they run. */
public class DeepVirtualThreads {
    static class Step {
        int of(int value) { return value + 1; }
    }

    static final class OtherStep extends Step {
        @Override int of(int value) { return value + 1000; }
    }

    static final Object SHARED = new Object();
    static Step step = new Step();

    public static void main(String[] args) throws Exception {
        run("at the bottom", () -> descend(200, 0, DeepVirtualThreads::yieldOften));
        run("on the way", () -> descend(150, 7, Thread::yield));
        run("collected", () -> descend(120, 50, () -> { Thread.yield(); System.gc(); Thread.yield(); }));
        run("thrown", () -> catching(6));
        run("walked", () -> descend(100, 0, () -> {
            yieldOften();
            long near = StackWalker.getInstance().walk(frames -> frames.limit(30).count());
            yieldOften();
            System.out.println(near + " " + descents(new Throwable().getStackTrace()));
            yieldOften();
        }));
        run("locked", () -> locking(40));
        run("overflowed", () -> descend(80, 0, () -> {
            yieldOften();
            try {
                descend(Integer.MAX_VALUE, 0, null);
            } catch (StackOverflowError e) {
                yieldOften();
            }
        }));
        run("at two places", () -> alternate(0) + descend(30, 0, () -> System.out.println(alternate(1))));
        watched();
        invalidated();
    }

    interface Work { long run(); }

    static void run(String name, Work work) throws InterruptedException {
        Thread.startVirtualThread(() -> System.out.println(name + " " + work.run())).join();
    }

    static void yieldOften() {
        for (int round = 0; round < 5; round++) Thread.yield();
    }

    static long descents(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(frame -> frame.getMethodName().equals("descend")).count();
    }

    /** Each frame keeps objects and numbers across its call. With a period, it also yields going down and coming up. */
    static long descend(int depth, int period, Runnable bottom) {
        if (depth == 0) {
            bottom.run();
            return 1;
        }
        int[] kept = {depth, step.of(depth)};
        double half = depth / 2.0;
        if (period > 0 && depth % period == 0) Thread.yield();
        String below = Long.toString(descend(depth - 1, period, bottom));
        if (period > 0 && depth % period == 1) Thread.yield();
        return (Long.parseLong(below) * 31 + kept[0] + step.of(kept[1]) + (long) half) % 1_000_003;
    }

    /** Yields again and again from frames of one size, which hold references where the others hold numbers. */
    static long alternate(long sum) {
        for (int round = 0; round < 30_000; round++) {
            sum += round / 3 % 2 == 0 ? withObjects(round) : withNumbers(round);
        }
        return sum;
    }

    static long withObjects(int round) {
        String first = Integer.toString(round), second = Integer.toHexString(round);
        pause(round);
        return first.hashCode() + second.length();
    }

    static long withNumbers(int round) {
        long first = Long.reverse(round) + round, second = Long.rotateLeft(first, round);
        pause(round);
        return first ^ second;
    }

    static void pause(int round) {
        if (round % 9973 == 0) Thread.ofPlatform().start(System::gc);
        synchronized (round % 7 == 0 ? SHARED : step) {
            if (round % 5 == 0) Thread.yield();
        }
        Thread.yield();
    }

    static long catching(int level) {
        try {
            return descend(40, 0, () -> {
                long below = level == 0 ? 0 : catching(level - 1);
                yieldOften();
                throw new IllegalStateException(Long.toString(below + level));
            });
        } catch (IllegalStateException e) {
            yieldOften();
            return Long.parseLong(e.getMessage());
        }
    }

    static long locking(int depth) {
        Object own = new Object();
        synchronized (own) {
            try {
                if (depth == 0) own.wait(1);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            long below = depth == 0 ? 0 : descend(3, 0, Thread::yield) + locking(depth - 1);
            Thread.yield();
            return below + (Thread.holdsLock(own) ? 1 : 0);
        }
    }

    /** Another thread walks the stacks, mounted or not, while their threads contend for a monitor. */
    static void watched() throws InterruptedException {
        var isDone = new AtomicBoolean();
        var arrived = new java.util.concurrent.CountDownLatch(3);
        long[] results = new long[3];
        var threads = new ArrayList<Thread>();
        for (int index = 0; index < results.length; index++) {
            int own = index;
            threads.add(Thread.startVirtualThread(() -> results[own] = descend(90, 0, () -> {
                arrived.countDown();
                while (!isDone.get()) {
                    synchronized (SHARED) {
                        Thread.yield();
                    }
                }
            })));
        }
        arrived.await();
        var depths = new TreeSet<Long>();
        for (int round = 0; round < 60; round++) {
            depths.add(descents(threads.get(round % 3).getStackTrace()));
            if (round % 20 == 0) System.gc();
        }
        isDone.set(true);
        for (Thread thread : threads) thread.join();
        System.out.println(depths + " " + Arrays.toString(results));
    }

    /** A class is loaded that breaks what the frozen frames of a running thread and of a parked one have assumed. */
    static void invalidated() throws InterruptedException {
        for (int round = 0; round < 100; round++) descend(60, 0, Thread::onSpinWait);
        var isOpen = new AtomicBoolean();
        Thread parked = Thread.startVirtualThread(() -> System.out.println("parked " + descend(100, 0, () -> {
            while (!isOpen.get()) LockSupport.park();
        })));
        while (parked.getState() != Thread.State.WAITING) Thread.yield();
        run("running", () -> descend(100, 0, () -> {
            yieldOften();
            try {
                step = (Step) Class.forName("DeepVirtualThreads$OtherStep").getDeclaredConstructor().newInstance();
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
            yieldOften();
        }));
        isOpen.set(true);
        LockSupport.unpark(parked);
        parked.join();
    }
}
