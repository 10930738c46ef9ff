// stress: collect

import java.util.concurrent.CountDownLatch;

/** When and in which order initializers run (JLS 12.4), and what a failure leaves behind. */
public class ClassInitialization {
    static int note(String text) {
        System.out.println(text);
        return text.length();
    }

    interface Plain { int ID = note("Plain"); }
    interface WithDefault { int ID = note("WithDefault"); default void method() {} }
    static class Base { static int inherited = note("Base"); }
    static class Derived extends Base implements Plain, WithDefault {
        static final String CONSTANT = "constant";
        static { note("Derived"); }
    }

    static class ByCall { static { note("ByCall"); } static void nothing() {} }
    static class ByStore { static int field = note("ByStore"); }
    static class ByName { static { note("ByName"); } }
    static class ByNew { static { note("ByNew"); } ByNew(int argument) {} }
    static class InLoop { static final int VALUE = note("InLoop"); }

    static class Ping { static int value = Pong.value + 1; }
    static class Pong { static int value = Ping.value + 10; }
    static class Egg { static int value = Hen.value + 1; }
    static class Hen { static int value = Egg.value + 10; }

    static class Counter { static int count; }
    static class Increments { static { Counter.count++; } static void touch() {} }
    static class ReadsCounter { static final int SEEN = Counter.count; }
    static class ReadsProperty { static final String SEEN = System.getProperty("set.by.main"); }

    static class Broken { static int value = 1 / Counter.count; }
    static class BrokenChild extends Broken {}
    static class Fatal { static { if (true) throw new AssertionError("fatal"); } }

    static final CountDownLatch STARTED = new CountDownLatch(1);

    static class Slow {
        static int value;
        static {
            STARTED.countDown();
            try {
                Thread.sleep(30);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            value = 42;
        }
    }

    static void attempt(Runnable action) {
        try {
            action.run();
        } catch (Error e) {
            System.out.println(e + " caused by " + (e.getCause() == null ? null : e.getCause().getClass()));
        }
    }

    public static void main(String[] args) throws Exception {
        note(Derived.CONSTANT + " " + new Derived[1].length + " " + Derived.class.getName() + " " + ((Object) args instanceof Derived));
        note("inherited " + Derived.inherited);
        new Derived();
        note("plain " + Plain.ID);
        ByCall.nothing();
        ByStore.field = note("value first");
        new ByNew(note("argument second"));
        Class.forName("ClassInitialization$ByName", false, ClassInitialization.class.getClassLoader());
        note("loaded");
        Class.forName("ClassInitialization$ByName");
        for (int i = 0; i < 3; i++) {
            note("round " + (i == 2 ? InLoop.VALUE : i));
        }
        note(Ping.value + " " + Pong.value + " " + Hen.value + " " + Egg.value);

        attempt(() -> Broken.value++);
        attempt(() -> Broken.value++);
        attempt(BrokenChild::new);
        attempt(Fatal::new);
        attempt(Fatal::new);

        note("count " + Counter.count);
        Increments.touch();
        Counter.count += 5;
        System.setProperty("set.by.main", "yes");
        note(ReadsCounter.SEEN + " " + ReadsProperty.SEEN);

        var initializer = new Thread(Slow::new);
        initializer.start();
        STARTED.await();
        note("waited for " + Slow.value);
        initializer.join();
    }
}
