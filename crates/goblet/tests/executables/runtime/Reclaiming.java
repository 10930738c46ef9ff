import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntUnaryOperator;

/** Names and code go with their classes, and code that was dropped stays for the frames that run it. */
public class Main {
    public static class Plugin000000 implements IntUnaryOperator {
        public int applyAsInt(int value) {
            return value * 31 + "a text of Plugin000000".length();
        }
    }

    static IntUnaryOperator load(int number) throws Exception {
        try (var in = Main.class.getResourceAsStream("Main$Plugin000000.class")) {
            var renamed = new String(in.readAllBytes(), ISO_8859_1).replace("000000", "" + (100_000 + number));
            var loader = new ClassLoader() {{ defineClass(null, renamed.getBytes(ISO_8859_1), 0, renamed.length()); }};
            var name = "Main$Plugin" + (100_000 + number);
            return (IntUnaryOperator) Class.forName(name, true, loader).getConstructor().newInstance();
        }
    }

    static int apply(IntUnaryOperator operator, int value) {
        return operator.applyAsInt(value);
    }

    static WeakReference<?> heat(int number) throws Exception {
        var operator = load(number);
        for (int call = 0; call < 1000; call++) {
            if (apply(operator, call) != call * 31 + 22) throw new AssertionError();
        }
        return new WeakReference<>(operator.getClass());
    }

    static long[] churn(int from, int to) throws Exception {
        for (int number = from; number < to; number++) {
            heat(number);
            if (number % 20 == 19) System.gc();
        }
        return ManagementFactory.getMemoryPoolMXBeans().stream().filter(pool -> pool.getName().matches("Metaspace|CodeCache"))
                .mapToLong(pool -> pool.getUsage().getUsed()).toArray();
    }

    static volatile boolean isReleased;

    static void pause(boolean waits) {
        while (waits && !isReleased) LockSupport.park();
    }

    static Runnable step;

    static long work(int n) {
        long before = n * 7L;
        step.run();
        return n < 0 ? -1 : before + n;
    }

    public static void main(String[] args) throws Exception {
        var speculated = heat(0);
        System.gc();
        System.out.println("a speculation lets its class go: " + speculated.refersTo(null));

        Runnable[] steps = {() -> {}, () -> {}, () -> pause(Thread.currentThread().getName().equals("waiter"))};
        for (int call = 0; call < 3000; call++) {
            step = steps[call % 3];
            work(call);
        }
        long[] result = {0};
        var waiter = Thread.ofVirtual().name("waiter").start(() -> result[0] = work(5));
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
        work(-1);

        churn(0, 400);
        long[] before = churn(400, 420), after = churn(420, 1020);
        System.out.println("metadata and code are flat: " + (after[0] - before[0] < 20_000) + " " + (after[1] - before[1] < 20_000));
        isReleased = true;
        LockSupport.unpark(waiter);
        waiter.join();
        System.out.println("the frozen frame gives " + result[0]);
    }
}
