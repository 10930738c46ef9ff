import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import javax.management.NotificationEmitter;

/** The program that each isolate of the test runs. */
public class Tenant {
    static final int WORKERS = 2;
    static final Object LEFT = new Object(), RIGHT = new Object();
    static final CountDownLatch LOCKED = new CountDownLatch(2), INITIALIZING = new CountDownLatch(2);
    static final AtomicLong TOTAL = new AtomicLong();

    static int factor;
    static volatile Object garbage;
    static volatile boolean never;

    record Node(int value, Node next) {}

    /** Walks to the null at the end, which compiled code finds by a fault. */
    static long sum(Node node) {
        long sum = 0;
        try {
            for (; ; node = node.next) sum += node.value * factor;
        } catch (NullPointerException end) {
            return sum;
        }
    }

    /** Each worker adds `factor * (0 + 1 + ... + 999)` in each round. Returns the total of all calls so far. */
    static long work(int rounds) throws InterruptedException {
        List<Thread> workers = new ArrayList<>();
        for (int i = 0; i < WORKERS; i++) {
            workers.add(Thread.ofPlatform().start(() -> {
                for (int round = 0; round < rounds; round++) {
                    Node list = null;
                    for (int value = 0; value < 1000; value++) list = new Node(value, list);
                    if (round == rounds / 2) System.gc();
                    TOTAL.addAndGet(sum(list));
                }
            }));
        }
        for (Thread worker : workers) worker.join();
        return TOTAL.get();
    }

    interface Endless {
        void run() throws Exception;
    }

    /** Tear-down runs no handler, so the process must not halt. */
    static Thread start(Thread.Builder builder, Endless body) {
        return builder.start(() -> {
            try {
                body.run();
            } catch (Throwable thrown) {
                thrown.printStackTrace();
            } finally {
                Runtime.getRuntime().halt(3);
            }
        });
    }

    static void meet(CountDownLatch latch) {
        latch.countDown();
        while (latch.getCount() > 0) Thread.yield();
    }

    static void lockBoth(Object first, Object second) {
        synchronized (first) {
            meet(LOCKED);
            synchronized (second) {
                never = true;
            }
        }
    }

    static class Hen {
        static {
            meet(INITIALIZING);
            new Egg();
        }
    }

    static class Egg {
        static {
            meet(INITIALIZING);
            new Hen();
        }
    }

    static void waitForever() throws InterruptedException {
        Object monitor = new Object();
        synchronized (monitor) {
            while (true) monitor.wait();
        }
    }

    static void await(Thread.State state, Thread thread) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    /** Starts a daemon for each way in which a thread can run or wait without end. */
    static void startDaemons(int ownFactor) throws InterruptedException {
        factor += ownFactor;
        Thread.Builder daemon = Thread.ofPlatform().daemon();
        await(Thread.State.TIMED_WAITING, start(daemon, () -> Thread.sleep(Long.MAX_VALUE)));
        for (Thread.Builder builder : List.of(daemon, Thread.ofVirtual())) {
            await(Thread.State.WAITING, start(builder, Tenant::waitForever));
            await(Thread.State.WAITING, start(builder, () -> {
                while (true) LockSupport.park();
            }));
        }
        Thread left = start(daemon, () -> lockBoth(LEFT, RIGHT)), right = start(daemon, () -> lockBoth(RIGHT, LEFT));
        start(daemon, Hen::new);
        start(daemon, Egg::new);
        await(Thread.State.BLOCKED, left);
        await(Thread.State.BLOCKED, right);
        INITIALIZING.await();
        var collector = (NotificationEmitter) ManagementFactory.getGarbageCollectorMXBeans().getFirst();
        collector.addNotificationListener((notification, handback) -> {}, null, null);
    }

    /** These use a processor each, so they start just before the tear-down. */
    static void startBusyDaemons() throws InterruptedException {
        CountDownLatch running = new CountDownLatch(3);
        Endless spin = () -> {
            for (long turn = 0; !never; turn++) {
                if (turn == 100_000) running.countDown();
            }
        };
        start(Thread.ofPlatform().daemon(), spin);
        start(Thread.ofVirtual(), spin);
        start(Thread.ofPlatform().daemon(), () -> {
            running.countDown();
            while (true) garbage = new int[100];
        });
        running.await();
    }
}
