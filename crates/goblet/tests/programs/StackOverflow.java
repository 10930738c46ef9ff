// stress: few-registers

import java.util.concurrent.locks.ReentrantLock;

/** Running out of stack is an error that can be caught, again and again, on any thread, with all locks released. */
public class StackOverflow {
    static final Object LOCK = new Object();
    static int entered, left;

    static int plain(int n) {
        return plain(n + 1) + 1;
    }

    static double wide(long a, double b, Object c, long d, double e, Object f, long g, double h) {
        return wide(d, e, f, g, h, c, a, b) + a + b + d + e + g + h;
    }

    static synchronized void locked() {
        synchronized (LOCK) {
            locked();
        }
    }

    static void unwinding() {
        entered++;
        try {
            unwinding();
        } finally {
            left++;
        }
    }

    static Object allocating(Object previous) {
        return new Object[] {allocating(new Object[] {previous}), previous};
    }

    static int bounded(int n) {
        return n == 0 ? 0 : bounded(n - 1) + 1;
    }

    /** Takes a lock at each depth on the way back, so that an overflow strikes every step of doing so. */
    static int locking(ReentrantLock[] locks) {
        int used = 0;
        try {
            used = locking(locks);
        } catch (StackOverflowError e) {
            // This is the deepest frame.
        }
        try {
            if (used < locks.length) locks[used].lock();
        } catch (StackOverflowError e) {
            // The lock may or may not be held.
        }
        return used + 1;
    }

    static void noLockIsHalfTaken() {
        var locks = new ReentrantLock[200];
        for (int index = 0; index < locks.length; index++) locks[index] = new ReentrantLock();
        new ReentrantLock().lock();
        locking(locks);
        int broken = 0;
        for (var lock : locks) broken += lock.isLocked() == lock.isHeldByCurrentThread() ? 0 : 1;
        System.out.println(broken + " locks have no owner");
    }

    static void overflow(String name, Runnable action) {
        try {
            action.run();
        } catch (StackOverflowError e) {
            System.out.println(name + " overflowed, with " + e.getStackTrace().length + " frames in the trace");
        }
    }

    static void all() {
        overflow("plain", () -> plain(0));
        overflow("wide", () -> wide(1, 2, "c", 4, 5, "f", 7, 8));
        overflow("locked", StackOverflow::locked);
        overflow("unwinding", StackOverflow::unwinding);
        overflow("allocating", () -> allocating(null));
        overflow("virtual", () -> new Object() { @Override public int hashCode() { return hashCode() + 1; } }.hashCode());
        System.out.println(Thread.holdsLock(LOCK) + " " + Thread.holdsLock(StackOverflow.class) + " " + (entered == left) + " " + bounded(3000));
    }

    public static void main(String[] args) throws Exception {
        all();
        noLockIsHalfTaken();
        Thread.ofPlatform().start(StackOverflow::all).join();
        Thread.ofPlatform().stackSize(64 << 20).start(() -> System.out.println(bounded(200_000))).join();
    }
}
