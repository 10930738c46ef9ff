// stress: cycles speculate
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;

/**
 * Breaks what running code depends on, while its frame stands at each kind of safepoint. Each scenario has a hierarchy
 * of its own, since a fact can be broken only once. Two classes that share the method keep a guard from deciding it.
 */
public class Invalidation {
    static final int WARM = 3000;

    public static void main(String[] args) throws Throwable {
        Spinning.run();
        Parked.run();
        Results.run();
        Throwing.run();
        Blocked.run();
        Allocating.run();
        Initializing.run();
        OnlySubtype.run();
        Sites.run();
        Arenas.run();
    }

    /** By name, so that nothing loads the class sooner. */
    @SuppressWarnings("unchecked")
    static <T> T create(Class<?> scenario) {
        try {
            return (T) Class.forName(scenario.getName() + "$Late").getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }

    /** A loop that makes no call. */
    static class Spinning {
        static class Base { int value() { return 1; } }
        static class Plain extends Base {}
        static class Late extends Base { @Override int value() { return 0; } }

        static final Base[] SHAPES = {new Base(), new Plain()};
        static volatile int rounds;
        static volatile Base last = SHAPES[0];

        static int spin() {
            long count = 0;
            while (SHAPES[(int) (count & 1)].value() + last.value() == 2) {
                rounds = (int) Math.min(++count, 1 << 30);
            }
            return last.value();
        }

        static void run() throws InterruptedException {
            Thread thread = new Thread(() -> System.out.println("the loop ends with " + spin()));
            thread.start();
            while (rounds < 20 * WARM) {
                Thread.sleep(1);
            }
            last = create(Spinning.class);
            thread.join();
        }
    }

    /** A virtual thread whose frames are frozen, under a lock that is elided and one that is not. */
    static class Parked {
        static class Base { int value() { return 1; } }
        static class Plain extends Base {}
        static class Late extends Base { @Override int value() { return 100; } }

        static final Base[] SHAPES = {new Base(), new Plain()};
        static final Semaphore READY = new Semaphore(0);
        static final Semaphore GO = new Semaphore(0);
        static final Runnable[] STEPS = {() -> {}, () -> {}, () -> {}, () -> {}, () -> {
            READY.release();
            GO.acquireUninterruptibly();
        }};

        static int sum(int[] plan) {
            int[] total = {0};
            for (int i = 0; i < plan.length; i++) {
                synchronized (total) {
                    synchronized (SHAPES) {
                        STEPS[plan[i]].run();
                        total[0] += SHAPES[i & 1].value();
                    }
                }
            }
            return total[0];
        }

        static void run() throws InterruptedException {
            for (int i = 0; i < WARM; i++) {
                sum(new int[] {0, 1, 2, 3});
            }
            int[] plan = {0, 4, 2, 3};
            Thread thread = Thread.ofVirtual().start(() -> System.out.println("parked: " + sum(plan)));
            READY.acquire();
            while (thread.getState() != Thread.State.WAITING) {
                Thread.sleep(1);
            }
            SHAPES[1] = create(Parked.class);
            System.gc();
            GO.release();
            thread.join();
            synchronized (SHAPES) {
                System.out.println("the monitor is free");
            }
        }
    }

    /** Calls of each type of result return to marked frames, with operands and new objects waiting. */
    static class Results {
        static class Base { int value() { return 1; } }
        static class Plain extends Base {}
        static class Late extends Base { @Override int value() { return 7; } }

        record Pair(long left, Object right) {}

        /** Each call has too many targets to be inlined. */
        static final IntToLongFunction[] LONGS =
                {n -> below(n), n -> -below(n), n -> below(n) + 5_000_000_000L, n -> ~below(n), n -> below(n) / 2};
        static final IntToDoubleFunction[] DOUBLES =
                {n -> below(n), n -> -below(n), n -> below(n) + 0.5, n -> ~below(n), n -> below(n) / 8.0};
        static final List<IntFunction<String>> TEXTS =
                List.of(n -> "a" + below(n), n -> "b" + below(n), n -> "c" + below(n),
                        n -> "d" + below(n), n -> "e" + below(n));
        static final Runnable[] ENDS = {() -> {}, () -> {}, () -> {}, () -> {}, () -> {}};
        static final Base[] SHAPES = {new Base(), new Plain()};
        static int turn;

        static int below(int depth) {
            ENDS[depth == 0 ? turn % ENDS.length : 1].run();
            return depth == 0 ? 1 : mix(depth - 1).hashCode();
        }

        static String mix(int depth) {
            int which = (depth + turn) % 5;
            Pair pair = new Pair(depth, Integer.valueOf(1000 + depth));
            Object sum = switch (depth % 3) {
                case 0 -> pair.left() * 3 + LONGS[which].applyAsLong(depth);
                case 1 -> 1.25f * depth + DOUBLES[which].applyAsDouble(depth);
                default -> TEXTS.get(which).apply(depth);
            };
            return sum + ":" + pair.right() + ":" + SHAPES[depth & 1].value();
        }

        static void run() {
            for (turn = 0; turn < WARM / 5; turn++) {
                mix(5);
            }
            ENDS[0] = () -> {
                SHAPES[0] = SHAPES[1] = create(Results.class);
                System.gc();
            };
            System.out.println(mix(8));
        }
    }

    /** An exception unwinds into a marked frame, which uses it. */
    static class Throwing {
        static class Base extends RuntimeException {
            private static final long serialVersionUID = 1;
            Base() { super(null, null, false, false); }
            int value() { return 1; }
        }
        static class Plain extends Base { private static final long serialVersionUID = 1; }
        static class Late extends Base {
            private static final long serialVersionUID = 1;
            @Override int value() { return 9; }
        }

        static final Runnable[] STEPS =
                {() -> { throw new Base(); }, () -> { throw new Plain(); }, () -> {}, () -> {}, () -> {}};
        static final Base[] SHAPES = {new Base(), new Plain()};

        static synchronized int attempt(Runnable step, int base) {
            int[] cell = {base + SHAPES[base & 1].value()};
            try {
                step.run();
                return 0;
            } catch (Base thrown) {
                return cell[0] + thrown.value();
            }
        }

        static void run() {
            for (int i = 0; i < WARM; i++) {
                attempt(STEPS[i % STEPS.length], i);
            }
            int result = attempt(() -> { throw Invalidation.<Base>create(Throwing.class); }, 30);
            System.out.println("caught: " + result + " " + Thread.holdsLock(Throwing.class));
        }
    }

    /** Frames wait for monitors: that of a block, and that of a method which has not begun. */
    static class Blocked {
        static class Base { int value() { return 1; } }
        static class Plain extends Base {}
        static class Late extends Base { @Override int value() { return 4; } }

        static final Base[] SHAPES = {new Base(), new Plain()};

        int inBlock(int index) {
            synchronized (this) {
                return SHAPES[index].value() + (Thread.holdsLock(this) ? 10 : 0);
            }
        }

        synchronized int inMethod(int index) {
            return SHAPES[index].value();
        }

        static void run() throws InterruptedException {
            Blocked lock = new Blocked();
            for (int i = 0; i < WARM; i++) {
                lock.inBlock(i & 1);
                lock.inMethod(i & 1);
            }
            int[] results = new int[4];
            Thread[] threads = new Thread[4];
            synchronized (lock) {
                for (int i = 0; i < 4; i++) {
                    int slot = i;
                    Thread.Builder builder = i < 2 ? Thread.ofPlatform() : Thread.ofVirtual();
                    threads[i] = builder.start(
                            () -> results[slot] = slot % 2 == 0 ? lock.inBlock(1) : lock.inMethod(1));
                    while (threads[i].getState() != Thread.State.BLOCKED) {
                        Thread.sleep(1);
                    }
                }
                SHAPES[1] = create(Blocked.class);
            }
            for (Thread thread : threads) {
                thread.join();
            }
            System.out.println("blocked: " + java.util.Arrays.toString(results));
        }
    }

    /** Threads spend their time in allocations, which have no state. */
    static class Allocating {
        static class Base { int value() { return 1; } int kind = 1; }
        static class Plain extends Base {}
        static class Late extends Base {
            Late() { kind = 2; }
            @Override int value() { return 2; }
        }

        static final Base[] SHAPES = {new Base(), new Plain()};
        static volatile int rounds;
        static volatile Object sink;

        static int churn() {
            for (int i = 0; ; i++) {
                // The size grows without a branch, whose failed guard would drop the code first.
                sink = new byte[8 + 200_000 * (WARM - i >>> 31)];
                rounds = i;
                Base shape = SHAPES[i & 1];
                if (shape.value() != shape.kind || shape.kind == 2) {
                    return shape.value();
                }
            }
        }

        static void run() throws InterruptedException {
            int[] results = new int[3];
            Thread[] threads = new Thread[results.length];
            for (int i = 0; i < threads.length; i++) {
                int slot = i;
                threads[i] = Thread.ofPlatform().start(() -> results[slot] = churn());
            }
            while (rounds < WARM + 500) {
                Thread.sleep(1);
            }
            SHAPES[0] = create(Allocating.class);
            for (Thread thread : threads) {
                thread.join();
            }
            System.out.println("allocating: " + java.util.Arrays.toString(results));
        }
    }

    /** A frame waits for another thread's initializer, which loads the class, and repeats its instruction. */
    static class Initializing {
        static class Base { int value() { return 1; } }
        static class Plain extends Base {}
        static class Late extends Base { @Override int value() { return 3; } }

        static class Holder {
            static Base[] shapes = {new Base(), new Plain()};

            static {
                java.util.stream.IntStream.range(0, WARM).forEach(Initializing::pick);
                WAITER.start();
                java.util.concurrent.locks.LockSupport.parkNanos(50_000_000);
                shapes = new Base[] {null, create(Initializing.class)};
            }
        }

        static final Thread WAITER = new Thread(() -> System.out.println("initializing: " + pick(1)));
        static int count;

        static int pick(int index) {
            return ++count + Holder.shapes[index & 1].value();
        }

        static void run() throws InterruptedException {
            java.util.Objects.requireNonNull(Holder.shapes);
            WAITER.join();
        }
    }

    /** The only concrete subclass gets a sibling whose fields differ. */
    static class OnlySubtype {
        abstract static class Base { abstract String name(); }
        static class First extends Base {
            final String name = String.valueOf("first");
            @Override String name() { return name; }
        }
        static class Late extends Base {
            int number = 12345;
            @Override String name() { return "late" + number; }
        }

        static final Runnable[] STEPS = {() -> {}, () -> {}, () -> {}, () -> {}, () -> {}};
        static Base shape = new First();

        static int length(Runnable step) {
            int before = shape.name().length();
            step.run();
            return 100 * before + shape.name().length();
        }

        static void run() {
            for (int i = 0; i < WARM; i++) {
                length(STEPS[i % STEPS.length]);
            }
            System.out.println("only subtype: " + length(() -> shape = create(OnlySubtype.class)));
        }
    }

    /** Another thread changes the target that a loop has inlined. */
    static class Sites {
        static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
        static final MethodHandle INVOKER = SITE.dynamicInvoker();
        static volatile int rounds;

        static int spin() throws Throwable {
            for (long count = 0; ; rounds = (int) Math.min(++count, 1 << 30)) {
                int value = (int) INVOKER.invokeExact();
                if (value != 1) {
                    return value;
                }
            }
        }

        static void run() throws InterruptedException {
            Thread thread = Thread.ofPlatform().start(() -> {
                try {
                    System.out.println("the site gives " + spin());
                } catch (Throwable failure) {
                    throw new AssertionError(failure);
                }
            });
            while (rounds < 10 * WARM) {
                Thread.sleep(1);
            }
            SITE.setTarget(MethodHandles.constant(int.class, 2));
            MutableCallSite.syncAll(new MutableCallSite[] {SITE});
            thread.join();
        }
    }

    /** A loop that tested once that its arena is open must not read the memory after that is unmapped. */
    static class Arenas {
        static final int[] ROUNDS = new int[1];

        static long read(MemorySegment segment) {
            long sum = 0;
            try {
                for (long count = 0; ; ROUNDS[0] = (int) Math.min(++count, 1 << 30)) {
                    sum += segment.get(ValueLayout.JAVA_BYTE, count & 0xfffff);
                }
            } catch (IllegalStateException closed) {
                return sum;
            }
        }

        static void run() throws InterruptedException {
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(40 << 20);
            Thread thread = Thread.ofPlatform().start(() -> System.out.println("the arena held " + read(segment)));
            for (int i = 0; i < 500 && ROUNDS[0] < 10 * WARM; i++) {
                Thread.sleep(1);
            }
            arena.close();
            thread.join();
        }
    }
}
