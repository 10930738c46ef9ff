// stress: cycles collect

import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.WeakHashMap;
import java.util.concurrent.CountDownLatch;

/** Weak, soft and phantom references are cleared and queued when, and only when, their referents are unreachable. */
public class References {
    static Object strong = new Object();

    public static void main(String[] args) throws Exception {
        var queue = new ReferenceQueue<Object>();
        var kept = new WeakReference<>(strong, queue);
        var dropped = new WeakReference<>(new Object(), queue);
        var soft = new SoftReference<>(strong);
        System.gc();
        System.out.println((queue.remove() == dropped) + " " + dropped.get() + " " + (kept.get() == strong) + " " + (soft.get() == strong));

        var phantom = new PhantomReference<>(strong, queue);
        System.out.println(phantom.get() + " " + phantom.refersTo(strong) + " " + queue.poll());
        soft.clear();
        strong = null;
        System.gc();
        Reference<?> first = queue.remove(), second = queue.remove();
        System.out.println((first == kept ? second == phantom : first == phantom && second == kept) + " " + phantom.refersTo(null));

        var manual = new WeakReference<>("constant", queue);
        System.out.println(manual.enqueue() + " " + manual.enqueue() + " " + (queue.poll() == manual) + " " + manual.get());

        var map = new WeakHashMap<Object, String>();
        Object key = new Object();
        map.put(key, "stays");
        map.put(new Object(), "goes");
        var cleaned = new CountDownLatch(1);
        Cleaner.create().register(new Object(), cleaned::countDown);
        System.gc();
        cleaned.await();
        while (map.size() > 1) Thread.sleep(1);
        System.out.println(map.values());
        Reference.reachabilityFence(key);

        String interned = new String(new char[] {'f', 'r', 'e', 's', 'h'}).repeat(2).intern();
        System.gc();
        System.out.println((interned == "fresh".repeat(2).intern()) + " " + (new String("constant").intern() == "constant"));
    }
}
