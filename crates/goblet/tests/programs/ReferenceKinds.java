import java.lang.ref.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Weak, soft and phantom references, cleaners and finalizers. */
public class ReferenceKinds {
    static final CountDownLatch finalized = new CountDownLatch(2);
    static volatile Object resurrected;

    static class Mortal implements Cloneable {
        final String name = new String("mortal");

        @Override @SuppressWarnings("removal")
        protected void finalize() {
            resurrected = name;
            finalized.countDown();
        }

        static void makeTwo() throws CloneNotSupportedException { new Mortal().clone(); }
    }

    static void collectUntil(CountDownLatch latch) throws InterruptedException {
        do System.gc(); while (!latch.await(20, TimeUnit.MILLISECONDS));
    }

    public static void main(String[] args) throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Object kept = new Object();
        WeakReference<Object> toKept = new WeakReference<>(kept, queue);
        WeakReference<Object> weak = new WeakReference<>(new Object(), queue);
        SoftReference<Object> soft = new SoftReference<>(new StringBuilder("soft"));
        System.gc();
        System.out.println((queue.remove() == weak) + " " + weak.get() + " " + toKept.refersTo(kept) + " " + soft.get());

        PhantomReference<Object> phantom = new PhantomReference<>(new Object(), queue);
        System.gc();
        System.out.println((queue.remove() == phantom) + " " + phantom.refersTo(null));
        toKept.clear();
        System.out.println(toKept.get() + " " + queue.poll());
        Reference.reachabilityFence(kept);

        CountDownLatch cleaned = new CountDownLatch(1);
        Cleaner.create().register(new Object(), cleaned::countDown);
        collectUntil(cleaned);
        Mortal.makeTwo();
        collectUntil(finalized);
        System.out.println(resurrected);
    }
}
