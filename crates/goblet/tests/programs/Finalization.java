// stress: cycles
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** An object is finalized once if Object's constructor has run for it, or if it is a clone, and else never (JLS 12.6.1). */
@SuppressWarnings("removal")
public class Finalization {
    static final int COUNT = 600;
    static final AtomicInteger FINALIZED = new AtomicInteger();

    interface Maker {
        void make() throws Throwable;
    }

    static int check(boolean passes) {
        if (!passes) throw new IllegalArgumentException();
        return 0;
    }

    /** Guards itself against a subclass's finalizer in the usual way. */
    static class Guarded {
        Guarded(boolean before, boolean after) {
            this(check(before));
            check(after);
        }

        Guarded(int checked) {}

        Guarded() {}
    }

    @SuppressWarnings("serial")
    static class Watcher extends Guarded implements Cloneable, Serializable {
        Watcher(boolean before, boolean after) {
            super(before, after);
        }

        Watcher(int checked) {
            super(checked);
        }

        Object copy() throws CloneNotSupportedException {
            return clone();
        }

        @Override
        protected void finalize() {
            FINALIZED.incrementAndGet();
        }
    }

    record Sentinel(CountDownLatch done) {
        @Override
        protected void finalize() {
            done.countDown();
        }
    }

    static void report(String name, Maker maker) throws Throwable {
        // On a thread that ends, so that no dead local keeps an object.
        Thread.ofPlatform().start(() -> {
            for (int i = 0; i < COUNT; i++) {
                try {
                    new Guarded(true, true);
                    maker.make();
                } catch (IllegalArgumentException _) {
                } catch (Throwable e) {
                    throw new AssertionError(e);
                }
            }
        }).join();
        // The second sentinel is queued after all that was found with the first.
        for (int i = 0; i < 2; i++) {
            var done = new CountDownLatch(1);
            Thread.ofPlatform().start(() -> new Sentinel(done)).join();
            do System.gc(); while (!done.await(20, TimeUnit.MILLISECONDS));
            System.runFinalization();
        }
        System.out.println(name + ": " + Math.round(FINALIZED.getAndSet(0) / (double) COUNT));
    }

    public static void main(String[] args) throws Throwable {
        report("constructed", () -> new Watcher(true, true));
        report("an argument throws", () -> new Watcher(check(false)));
        report("the superclass throws first", () -> new Watcher(false, true));
        report("the superclass throws afterwards", () -> new Watcher(true, false));
        report("cloned", () -> new Watcher(0).copy());
        report("by reflection", () -> Watcher.class.getDeclaredConstructor(int.class).newInstance(0));
        var type = MethodType.methodType(void.class, boolean.class, boolean.class);
        var constructor = MethodHandles.lookup().findConstructor(Watcher.class, type);
        report("by a handle", () -> constructor.invoke(true, true));
        report("by a handle that throws", () -> constructor.invoke(false, true));
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        report("only allocated", () -> ((sun.misc.Unsafe) field.get(null)).allocateInstance(Watcher.class));
        report("serialized and read back", () -> {
            var bytes = new ByteArrayOutputStream();
            new ObjectOutputStream(bytes).writeObject(new Watcher(0));
            new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        });
    }
}
