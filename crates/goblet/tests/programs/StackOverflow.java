// stress: few-registers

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
        Thread.ofPlatform().start(StackOverflow::all).join();
        Thread.ofPlatform().stackSize(64 << 20).start(() -> System.out.println(bounded(200_000))).join();
    }
}
