/** Running out of stack inside the runtime, or while classes load, is an ordinary error. */
public class Exhaustion {

    static void reflectively() throws Exception { Exhaustion.class.getDeclaredMethod("reflectively").invoke(null); }
    static synchronized void synchronizing() { synchronizing(); }
    static void walking() { StackWalker.getInstance().walk(frames -> { walking(); return null; }); }

    static class Recursive extends ClassLoader {
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return Class.forName(name, false, new Recursive());
        }
    }

    static int atTheBottom() {
        try {
            return atTheBottom();
        } catch (StackOverflowError e) {
            try {
                return Integer.class.cast("text");
            } catch (ClassCastException expected) {
                return 7;
            }
        }
    }

    interface Action { void run() throws Exception; }

    static void overflow(Action action) {
        try {
            action.run();
        } catch (Throwable e) {
            while (e.getCause() != null) e = e.getCause();
            System.out.println(e.getClass().getName());
        }
    }

    public static void main(String[] args) {
        overflow(Exhaustion::reflectively);
        overflow(Exhaustion::synchronizing);
        System.out.println(Thread.holdsLock(Exhaustion.class));
        overflow(Exhaustion::walking);
        overflow(() -> Class.forName("a", false, new Recursive()));
        overflow(() -> Integer.class.cast("text"));
        System.out.println(atTheBottom());
        overflow(() -> new long[Integer.MAX_VALUE].clone());
    }
}
