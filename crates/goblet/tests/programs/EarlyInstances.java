import java.util.concurrent.CountDownLatch;
import java.util.function.IntSupplier;

/**
 * An instance, or a subclass, becomes usable while a class's initializer still runs. Another thread's use of the class's
 * statics must wait all the same, and fail if the initializer does (JVMS 5.5).
 */
public class EarlyInstances {
    static volatile IntSupplier leaked;
    static volatile CountDownLatch published;
    static volatile Thread user;

    /** Shows the object to the user, and returns once that has either used it or had time to block. */
    static void leak(IntSupplier supplier) {
        leaked = supplier;
        published.countDown();
        try {
            user.join(300);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static class Slow implements IntSupplier {
        static int value;

        static {
            leak(new Slow());
            value = 42;
        }

        public int getAsInt() {
            return value;
        }
    }

    static class Failing implements IntSupplier {
        static int value = 1;

        static {
            leak(new Failing());
            if (value == 1) throw new IllegalStateException();
        }

        public int getAsInt() {
            return value;
        }
    }

    static class Parent {
        static int value;

        static {
            Child.touch();
            leak(Child::read);
            value = 43;
        }
    }

    static class Child extends Parent {
        static void touch() {}

        static int read() {
            return value;
        }
    }

    static class Base {
        static int value;
        final int copy = value;

        static {
            new Derived();
            leak(Derived::make);
            value = 44;
        }
    }

    static class Derived extends Base {
        static int make() {
            return new Derived().copy;
        }
    }

    static void race(String name, Runnable initialize) throws InterruptedException {
        published = new CountDownLatch(1);
        user = new Thread(() -> {
            try {
                published.await();
                System.out.println(name + ": " + leaked.getAsInt());
            } catch (InterruptedException | LinkageError e) {
                System.out.println(name + ": " + e);
            }
        });
        user.start();
        try {
            initialize.run();
        } catch (ExceptionInInitializerError e) {
            user.join();
            System.out.println("the initializer threw " + e.getCause());
        }
        user.join();
    }

    public static void main(String[] args) throws InterruptedException {
        race("an instance", () -> new Slow());
        race("an instance of a class that fails", () -> new Failing());
        int failures = 0;
        for (int i = 0; i < 1000; i++) {
            try {
                leaked.getAsInt();
            } catch (NoClassDefFoundError e) {
                failures++;
            }
        }
        System.out.println("later uses that fail: " + failures);
        race("a static method of a subclass", () -> new Parent());
        race("a constructor of a subclass", () -> new Base());
    }
}
