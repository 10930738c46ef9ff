import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** What Driver debugs. It finds a line by the name after its at sign. */
public class Main {
    static final int HOT = 30_000;
    static final Object LOCK = new Object();
    static int watched;
    static boolean released;

    interface Shape {
        static String kind() { return "shape"; }
        default String label() { return "a shape"; }
    }

    static class Point implements Shape {
        int x;
        long stamp = 1L << 40;
        byte small = -2;
        List<String> names = new ArrayList<>();

        Point(int x) { this.x = x; }
        @Override public String label() { return "point " + x; }
        int plus(int more, double scale) { return (int) ((x + more) * scale); }
        void touch() {
            x++;
        }
    }

    static class Special extends Point {
        Special() { super(9); }
        @Override public String label() { return "special"; }
    }

    static class Late {
        static int value = 7;
    }

    public static void main(String[] arguments) throws Exception {
        values(); // @main
        steps();
        for (int round = 0; round < 3; round++) hot(round);
        exceptions();
        fields();
        calls();
        frames();
        threads();
        virtualThreads();
        collections();
        swap();
        throw new IllegalStateException("the end");
    }

    static void pause() {
        LOCK.hashCode(); // @pause
    }

    static int fail(String message) throws IOException {
        throw new IOException(message);
    }

    static void values() {
        boolean flag = true;
        char letter = 'é';
        short few = -3;
        long many = -1L << 50;
        float part = 0.5f;
        double ratio = 1.25;
        String text = "grüße \uD83D\uDE00";
        int[] numbers = {1, -2, 3};
        Shape[][] grid = {{new Special(), null}};
        List<String> generic = List.of("g");
        Point point = new Point(4);
        System.out.println(flag + " " + few + " " + many + " " + ratio + " " + text.length()); // @values
        System.out.println(numbers[1] + " " + point.x + " " + point.stamp + " " + grid[0][1] + " " + watched);
    }

    static int twice(int value) {
        int result = value * 2;
        return result;
    }

    static int factorial(int n) {
        if (n <= 1) return 1;
        int rest = factorial(n - 1); // @recursion
        return n * rest;
    }

    static void steps() {
        for (int i = 0; i < HOT; i++) twice(i);
        List<Integer> list = new ArrayList<>(List.of(1, 2));
        int a = twice(1); // @steps
        int b = twice(a) + Late.value;
        list.forEach(item -> {
            twice(item);
        });
        try {
            fail("stepped");
        } catch (IOException e) {
            a++;
        }
        factorial(4);
        System.out.println(a + b);
    }

    static int inner(int i, Point point, boolean stops) {
        int unread = i + 1;
        if (stops) pause();
        return point.x & 1; // @inner
    }

    static void hot(int round) {
        long sum = 0;
        String unread = "round " + round;
        for (int i = 0; i < HOT; i++) {
            Point point = new Point(i);
            int odd = inner(i, point, i % 10_000 == 9_999);
            sum += odd;
        }
        System.out.println("sum " + sum); // @summed
    }

    static int divide(int[] numbers, int divisor) {
        int doubled = 2 * divisor;
        try {
            return numbers[0] / divisor;
        } catch (ArithmeticException ignored) {
            return 0;
        }
    }

    static int parse(int i) {
        try {
            if (i % 100 == 0) throw new UnsupportedOperationException();
            return i;
        } catch (UnsupportedOperationException e) {
            return 0;
        }
    }

    static void exceptions() {
        int[] numbers = {6};
        for (int i = 0; i < 2 * HOT; i++) {
            divide(numbers, i % 50);
            parse(i);
        }
        divide(numbers, 0); // @exceptions
        parse(100);
        try {
            synchronized (LOCK) {
                divide(null, 21);
            }
        } catch (NullPointerException e) {
            Thread.currentThread().interrupt();
        }
        try {
            Thread.sleep(1);
        } catch (InterruptedException e) {
            pause();
        }
    }

    static void fields() {
        Point point = new Point(0), other = new Point(0);
        for (int i = 0; i < HOT; i++) point.touch();
        point.touch(); // @fields
        other.touch();
        watched = point.x;
        point.stamp = watched;
        pause();
    }

    static String name(long number) {
        while (number > 1) number /= 2;
        return "one";
    }

    static void calls() {
        twice(3); // @calls
        name(5);
        new Special().label();
        pause();
    }

    static int leaf(int argument, String text) {
        argument++;
        synchronized (LOCK) {
            return argument + text.length(); // @leaf
        }
    }

    static int middle(int argument) {
        return 100 + leaf(argument, "four");
    }

    static void frames() {
        for (int i = 0; i < HOT; i++) middle(i);
        System.out.println(middle(1) + " " + middle(2) + " " + Thread.holdsLock(LOCK)); // @frames
        try {
            twice(0); // @stopped
        } catch (Error e) {
            System.out.println(e + " " + Thread.interrupted());
        }
    }

    static void await(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
    }

    static void threads() throws Exception {
        Object signal = new Object();
        Thread blocked = new Thread(() -> { synchronized (LOCK) { watched++; } }, "t-blocked");
        Thread waiting = new Thread(() -> {
            synchronized (signal) {
                try {
                    signal.wait();
                } catch (InterruptedException e) {
                    System.out.println("interrupted");
                }
            }
        }, "t-waiting");
        Thread spinning = new Thread(() -> {
            long turns = 0;
            while (!released) turns++;
        }, "t-spinning");
        List.of(blocked, waiting, spinning).forEach(thread -> thread.setDaemon(true));
        synchronized (LOCK) { // @threads
            blocked.start();
            await(blocked, Thread.State.BLOCKED);
            waiting.start();
            await(waiting, Thread.State.WAITING);
            spinning.start();
            Thread.sleep(100);
            pause();
            waiting.join();
            spinning.join();
        }
        blocked.join();
        pause();
    }

    static void virtualThreads() throws Exception {
        var go = new CountDownLatch(1);
        Thread parked = Thread.ofVirtual().name("v-parked").unstarted(() -> {
            String kept = new String("in a frozen frame");
            while (go.getCount() > 0) LockSupport.park();
        });
        Thread stepping = Thread.ofVirtual().name("v-stepping").unstarted(() -> {
            int before = 1; // @virtual
            Thread.yield();
            LockSupport.parkNanos(1_000_000);
            System.out.println(twice(before));
        });
        parked.start();
        await(parked, Thread.State.WAITING);
        System.gc();
        stepping.start();
        stepping.join();
        go.countDown();
        LockSupport.unpark(parked);
        parked.join();
        pause();
    }

    static class Loader extends ClassLoader {
        void run() throws Exception {
            byte[] bytes = Main.class.getResourceAsStream("Main$Late.class").readAllBytes();
            Class.forName(defineClass(null, bytes, 0, bytes.length).getName(), true, this);
        }
    }

    static void collections() throws Exception {
        Point kept = new Point(1), dropped = new Point(2), pinned = new Point(3);
        Object[] holder = {kept};
        new Loader().run(); // @collections
        dropped = pinned = null;
        for (int i = 0; i < 3; i++) {
            System.gc();
            Thread.sleep(10);
        }
        pause();
    }

    static String version(boolean stops) {
        if (stops) pause();
        return "first version";
    }

    static void swap() {
        String last = null;
        for (int i = 0; i <= HOT; i++) {
            String now = version(i == HOT - 1);
            if (now != last) System.out.println(i + ": " + (last = now));
        }
        pause();
    }
}
