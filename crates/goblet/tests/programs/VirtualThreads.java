// stress: cycles deoptimize
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.LockSupport;

/** Virtual threads leave their carrier wherever they wait. There is one carrier, so one that stays hangs the test. */
public class VirtualThreads {
    public static void main(String[] args) throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", args.length > 0 ? args[0] : "1");
        System.setProperty("jdk.virtualThreadScheduler.maxPoolSize", args.length > 0 ? args[0] : "1");
        framesSurvive();
        manySleep();
        monitorsMoveAlong();
        waitAndNotify();
        interrupts();
        stackTraces();
        pinned();
        failures();
    }

    interface Task {
        void run() throws Exception;
    }

    static Thread start(Task task) {
        return Thread.startVirtualThread(() -> {
            try {
                task.run();
            } catch (Exception e) {
                System.out.println(e);
            }
        });
    }

    static void inParallel(int count, Task task) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) threads.add(start(task));
        for (Thread thread : threads) thread.join();
    }

    static void await(Thread thread, Thread.State state) throws Exception {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static String descend(int depth, long wide, double real) {
        String own = "d" + depth;
        if (depth == 0) {
            Thread.yield();
            return own;
        }
        String rest = descend(depth - 1, wide * 3, real / 2);
        if (depth % 16 == 0) Thread.yield();
        return own + (wide + real + rest.hashCode());
    }

    static final ScopedValue<String> SCOPED = ScopedValue.newInstance();
    static final ThreadLocal<Thread> LOCAL = new ThreadLocal<>();

    static void framesSurvive() throws Exception {
        Set<String> results = ConcurrentHashMap.newKeySet();
        inParallel(4, () -> ScopedValue.where(SCOPED, "scoped").run(() -> {
            LOCAL.set(Thread.currentThread());
            start(System::gc);
            results.add(descend(60, 1, 1e9) + " " + SCOPED.get() + " " + (LOCAL.get() == Thread.currentThread()));
        }));
        System.out.println(results);
    }

    static void manySleep() throws Exception {
        CountDownLatch arrived = new CountDownLatch(5000);
        AtomicInteger done = new AtomicInteger();
        inParallel(5000, () -> {
            arrived.countDown();
            arrived.await();
            Thread.sleep(5);
            done.incrementAndGet();
        });
        System.out.println(done + " slept");
    }

    static int counter;

    static synchronized void increment() {
        int before = counter;
        Thread.yield();
        counter = before + (Thread.holdsLock(VirtualThreads.class) ? 1 : 0);
    }

    static void monitorsMoveAlong() throws Exception {
        Object lock = new Object();
        Task work = () -> {
            for (int i = 0; i < 100; i++) {
                increment();
                synchronized (lock) {
                    synchronized (VirtualThreads.class) {
                        increment();
                    }
                }
            }
        };
        Thread platform = Thread.ofPlatform().start(() -> {
            for (int i = 0; i < 1000; i++) increment();
        });
        inParallel(20, work);
        platform.join();
        System.out.println(counter + " increments");
    }

    static int turn;

    static void waitAndNotify() throws Exception {
        Object lock = new Object();
        AtomicInteger seats = new AtomicInteger();
        inParallel(10, () -> {
            int seat = seats.getAndIncrement();
            for (int round = 0; round < 30; round++) {
                synchronized (lock) {
                    synchronized (lock) {
                        while (turn % 10 != seat) lock.wait(seat % 2);
                    }
                    turn++;
                    lock.notifyAll();
                }
            }
        });
        System.out.println(turn + " turns");
    }

    static void interrupts() throws Exception {
        Object lock = new Object();
        Thread waiter = start(() -> {
            synchronized (lock) {
                try {
                    lock.wait();
                } catch (InterruptedException e) {
                    System.out.println("interrupted " + Thread.holdsLock(lock) + " " + Thread.interrupted());
                }
                lock.wait(60_000);
                System.out.println("notified");
            }
            Thread.sleep(60_000);
        });
        await(waiter, Thread.State.WAITING);
        synchronized (lock) {
            waiter.interrupt();
            await(waiter, Thread.State.BLOCKED);
        }
        await(waiter, Thread.State.TIMED_WAITING);
        synchronized (lock) {
            lock.notify();
            await(waiter, Thread.State.BLOCKED);
        }
        await(waiter, Thread.State.TIMED_WAITING);
        waiter.interrupt();
        waiter.join();
    }

    static void show(StackTraceElement[] trace) {
        System.out.println(Arrays.stream(trace).map(StackTraceElement::getMethodName).map(it -> it.replaceAll("\\$\\d+", "")).toList());
    }

    static volatile boolean spinning;

    static void stackTraces() throws Exception {
        Object lock = new Object();
        Thread thread;
        synchronized (lock) {
            thread = start(() -> {
                show(new Throwable().getStackTrace());
                LockSupport.park();
                synchronized (lock) {
                    lock.wait();
                }
                spinning = true;
                while (spinning) {}
            });
            await(thread, Thread.State.WAITING);
            show(thread.getStackTrace());
            LockSupport.unpark(thread);
            await(thread, Thread.State.BLOCKED);
            show(thread.getStackTrace());
        }
        await(thread, Thread.State.WAITING);
        show(thread.getStackTrace());
        synchronized (lock) {
            lock.notify();
        }
        while (!spinning) Thread.sleep(1);
        show(thread.getStackTrace());
        spinning = false;
        thread.join();
    }

    /** The VM's own frames are below an initializer, so this sleeps on the carrier. */
    static class Slow {
        static final String VALUE;

        static {
            LockSupport.parkNanos(2_000_000);
            VALUE = "pinned " + Thread.currentThread().isVirtual();
        }
    }

    static void pinned() throws Exception {
        inParallel(1, () -> System.out.println(Slow.VALUE));
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static void failures() throws Exception {
        Object lock = new Object();
        Thread thread = Thread.ofVirtual().uncaughtExceptionHandler((_, e) -> System.out.println(e.getClass())).start(() -> {
            synchronized (lock) {
                Thread.yield();
                overflow(0);
            }
        });
        thread.join();
        synchronized (lock) {
            System.out.println(thread.getState());
        }
    }
}
