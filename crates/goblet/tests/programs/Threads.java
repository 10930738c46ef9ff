// stress: few-registers collect

/** Monitors under contention, wait and notify, interrupts, and the life of a thread. */
public class Threads {
    static final Object LOCK = new Object();
    static final ThreadLocal<String> LOCAL = ThreadLocal.withInitial(() -> "initial");
    static int counter;
    static int turn;
    static volatile boolean stop;

    interface Action {
        void run() throws Exception;
    }

    static void attempt(Action action) {
        try {
            action.run();
        } catch (Exception e) {
            System.out.println(e.getClass().getSimpleName() + ", interrupted=" + Thread.currentThread().isInterrupted());
        }
    }

    static Thread start(Action action) {
        return Thread.ofPlatform().start(() -> attempt(action));
    }

    static void awaitState(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
        System.out.println(state);
    }

    static synchronized void increment(int depth) {
        if (depth > 0) increment(depth - 1); else counter++;
    }

    static void takeTurns(int own) throws InterruptedException {
        for (int round = 0; round < 3; round++) {
            synchronized (LOCK) {
                synchronized (LOCK) {
                    while (turn % 3 != own) LOCK.wait();
                }
                System.out.println("turn " + turn++);
                LOCK.notifyAll();
            }
        }
    }

    static void joinAll(Thread... threads) throws InterruptedException {
        for (Thread thread : threads) thread.join();
    }

    public static void main(String[] args) throws Exception {
        int hash = LOCK.hashCode();
        Action count = () -> {
            for (int i = 0; i < 10_000; i++) increment(i % 3);
        };
        joinAll(start(count), start(count), start(count), start(count));
        increment(200);
        System.out.println(counter);
        joinAll(start(() -> takeTurns(2)), start(() -> takeTurns(1)), start(() -> takeTurns(0)));

        Thread waiter;
        synchronized (LOCK) {
            waiter = start(() -> {
                synchronized (LOCK) {
                    LOCK.wait();
                }
            });
            awaitState(waiter, Thread.State.BLOCKED);
            System.out.println(Thread.holdsLock(LOCK) + " " + (LOCK.hashCode() == hash));
        }
        awaitState(waiter, Thread.State.WAITING);
        waiter.interrupt();
        waiter.join();
        Thread sleeper = start(() -> Thread.sleep(600_000));
        awaitState(sleeper, Thread.State.TIMED_WAITING);
        sleeper.interrupt();
        sleeper.join();
        System.out.println(sleeper.getState() + " " + sleeper.isAlive());
        attempt(sleeper::start);
        attempt(LOCK::notify);
        attempt(LOCK::wait);
        Thread.currentThread().interrupt();
        attempt(() -> Thread.sleep(1));
        synchronized (LOCK) {
            LOCK.wait(1);
        }

        // A collection must be able to stop a loop that makes no call.
        Thread spinner = start(() -> {
            while (!stop) {}
        });
        System.gc();
        stop = true;
        spinner.join();

        LOCAL.set("main's");
        Thread failing = new Thread(() -> { throw new IllegalStateException(LOCAL.get()); }, "failing");
        failing.setUncaughtExceptionHandler((thread, e) -> System.out.println(thread.getName() + " " + e));
        failing.start();
        failing.join();
        Thread main = Thread.currentThread();
        System.out.println(LOCAL.get() + " " + main.getName() + " " + main.getThreadGroup().getName() + " " + main.isDaemon());
        Thread.ofPlatform().daemon().start(() -> attempt(() -> Thread.sleep(600_000)));
        start(() -> {
            main.join();
            System.out.println("outlived main");
        });
    }
}
