// stress: speculate deoptimize

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Optional;

/** Objects that optimized code has not allocated or locked come to light, in a deoptimization or a collection. */
public class VirtualObjects {
    static final int WARM = 12_000;
    static final Object SHARED = new Object();
    static Object seen, seenAgain;

    interface Case {
        long run(int n, boolean isRare) throws Exception;
    }

    public static void main(String[] args) throws Exception {
        check("cycle", VirtualObjects::cycle);
        check("merged", VirtualObjects::merged);
        check("cached box", (n, isRare) -> boxes(isRare ? 1 : n, isRare));
        check("new box", VirtualObjects::newBox);
        check("optional", VirtualObjects::optional);
        check("locks", VirtualObjects::locks);
        check("confined array", VirtualObjects::confinedArray);
        check("escapes while locked", VirtualObjects::escapesWhileLocked);
        check("invalidated", VirtualObjects::invalidated);
        check("fence", VirtualObjects::fence);
    }

    static void check(String name, Case test) throws Exception {
        long sum = 0;
        for (int n = 0; n < WARM; n++) sum += test.run(n, false);
        System.out.println(name + ": " + sum + ", " + test.run(1000, true) + ", " + Thread.holdsLock(SHARED));
    }

    static final class Node {
        byte small;
        double wide;
        volatile int count;
        Node next;
    }

    static long cycle(int n, boolean isRare) {
        Node first = new Node(), second = new Node();
        Object[] both = {first, second};
        first.next = second;
        second.next = first;
        first.small = (byte) n;
        second.wide = n / 2.0;
        for (int i = 0; i < 3; i++) first.count += i;
        if (isRare) {
            Node other = (Node) both[1];
            other.next.small++;
            System.out.println(other.next == first && other.next.next == second);
        }
        return first.small + (long) second.wide + first.count;
    }

    record Point(int x, long y) {}

    static long merged(int n, boolean isRare) {
        Point point = new Point(n, 1);
        for (int i = 0; i < 4; i++) {
            point = (n + i) % 2 == 0 ? new Point(point.x + 1, point.y) : new Point(i, point.y * 3 + point.x);
            if (isRare && i == 2) seen = point;
        }
        if (isRare) System.out.println(seen + " " + (seen == point));
        return point.x + point.y;
    }

    static long boxes(int n, boolean isRare) {
        Integer box = n % 300;
        for (int i = 0; i < 3; i++) box = box + i;
        Integer alias = box;
        if (isRare) System.out.println((alias == box) + " " + (box == Integer.valueOf(box.intValue())));
        return box;
    }

    static long newBox(int n, boolean isRare) {
        Long box = (long) n % 400;
        if (isRare) seen = box;
        if (isRare) seenAgain = box;
        if (isRare) System.out.println((seen == seenAgain) + " " + (seen == Long.valueOf(box.longValue())));
        return box;
    }

    static long optional(int n, boolean isRare) {
        Optional<Integer> some = n % 3 == 0 ? Optional.empty() : Optional.of(n);
        Optional<Integer> none = n % 3 == 1 ? Optional.empty() : Optional.of(n);
        Object empty = Optional.empty();
        if (isRare) System.out.println(some + " " + (some == empty) + " " + (none == empty));
        return some.orElse(-1) + none.orElse(-2);
    }

    static String held(Object... objects) {
        var text = new StringBuilder();
        for (Object object : objects) text.append(Thread.holdsLock(object) ? 'X' : '-');
        return text.toString();
    }

    static long locks(int n, boolean isRare) throws InterruptedException {
        Node outer = new Node(), inner = new Node();
        synchronized (outer) {
            synchronized (SHARED) {
                synchronized (inner) {
                    synchronized (outer) {
                        outer.count = n;
                        if (isRare) outer.wait(1);
                    }
                    if (isRare) System.out.println(held(outer, SHARED, inner));
                }
                if (isRare) System.out.println(held(outer, SHARED, inner));
            }
            if (isRare) System.out.println(held(outer, SHARED, inner));
        }
        return outer.count;
    }

    static long confinedArray(int n, boolean isRare) {
        int[] cells = new int[n % 4 + 1];
        synchronized (cells) {
            synchronized (SHARED) {
                cells[0] = n;
                if (isRare) System.out.println(held(cells, SHARED));
            }
        }
        return cells[0] + cells.length;
    }

    /** The other thread must find the monitor taken. */
    static long escapesWhileLocked(int n, boolean isRare) throws InterruptedException {
        Node node = new Node();
        Thread other = null;
        synchronized (node) {
            if (n % 64 == 40) seen = node;
            if (isRare) {
                other = Thread.ofPlatform().start(() -> {
                    synchronized (seen) {
                        ((Node) seen).count *= 2;
                    }
                });
                while (other.isAlive() && other.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            }
            node.count = n;
        }
        if (other != null) other.join();
        return node.count;
    }

    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle FACTOR = SITE.dynamicInvoker();

    /** Recursive, so that a call remains. Another thread invalidates the caller, and its objects move. */
    static void change(int depth, boolean isRare) throws InterruptedException {
        if (depth > 0) change(depth - 1, isRare);
        if (depth > 0 || !isRare) return;
        Thread.ofPlatform().start(() -> SITE.setTarget(MethodHandles.constant(int.class, 5))).join();
        System.gc();
    }

    static long invalidated(int n, boolean isRare) throws InterruptedException {
        Node node = new Node();
        int[][] holder = {new int[n % 4 + 20]};
        Integer box = n;
        synchronized (node) {
            node.count = n;
            change(4, isRare);
            try {
                return (node.count + holder[0].length + box) * (int) FACTOR.invokeExact();
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        }
    }

    static WeakReference<Object> weak;

    static boolean isCleared(int depth, boolean isRare) {
        if (depth > 0) return isCleared(depth - 1, isRare);
        if (isRare) System.gc();
        return weak.refersTo(null);
    }

    /** A fence on a holder that was never allocated keeps what it holds. */
    static long fence(int n, boolean isRare) {
        Object[] holder = {new Object()};
        weak = new WeakReference<>(holder[0]);
        boolean isCleared = isCleared(4, isRare);
        Reference.reachabilityFence(holder);
        return isCleared ? -1 : n;
    }
}
