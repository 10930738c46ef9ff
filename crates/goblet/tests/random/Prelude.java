import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;

/** What generated programs work on, and the driver that calls them. */
class Prelude {
    interface Shape {
        int area();
    }

    static class Box implements Shape, Cloneable {
        int i;
        long l;
        byte b;
        char c;
        double d;
        Box next;

        Box(int i, Box next) {
            this.i = i;
            this.next = next;
        }

        public int area() {
            return i + b;
        }

        Box copy() {
            try {
                return (Box) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }

        synchronized int bump(int by) {
            return i += by;
        }
    }

    static class Crate extends Box {
        Crate(int i) {
            super(i, null);
        }

        @Override
        public int area() {
            return i++ * 3;
        }
    }

    /** Is locked, and passed to a method that is too rare to be inlined. */
    static final class Tally {
        int sum;

        synchronized int add(int amount) {
            sum += amount;
            if (++turn % 97 == 0) halve();
            return sum;
        }

        private synchronized void halve() {
            sum = sum / 2 + sum % 2;
        }
    }

    record Pair(int first, long second) implements Shape {
        public int area() {
            return first ^ (int) second;
        }
    }

    interface Program {
        long run(int i0, int i1, long l0, double d0, int[] a0, Box o0);
    }

    static final int[] EDGES = {0, 1, -1, 2, 3, 7, 31, 32, 127, 128, -129, 65535, Integer.MAX_VALUE, Integer.MIN_VALUE};

    static final Pair ORIGIN = new Pair(1, 2);

    static int counter;
    static volatile int shared;
    static Box escaped;
    /** A class's initializer may leave an instance here, and then fail. */
    static Shape late;

    static final String[] TEXTS = {"\u0161a".repeat(20), "\u0161a".repeat(19) + "b", "ab", "a\u0161"};
    static final Object LOCK = new Object();
    static final Executor OTHER_THREAD = Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());

    static Arena arena = Arena.ofShared();
    static MemorySegment memory = arena.allocate(160, 8);
    static final ByteBuffer[] BUFFERS = {ByteBuffer.allocate(160), ByteBuffer.allocateDirect(160)};
    static ByteBuffer buffer;

    /** Truffle's driver puts each program behind a call target. */
    static UnaryOperator<Program> host = program -> program;

    /** Is printed apart, and not for a guest, since Truffle's compiled code need not keep the identity of a box. */
    static int identical;
    static boolean isGuest;

    static boolean same(Object any, Integer boxed) {
        if (any == boxed) identical++;
        return boxed.equals(any);
    }

    /** Now and then another thread changes the box, under those monitors that this one should not be holding. */
    static int elsewhere(Box box) {
        if (++turn % 53 == 0) {
            Object inner = Thread.holdsLock(box) ? new Object() : box, outer = Thread.holdsLock(LOCK) ? inner : LOCK;
            CompletableFuture.runAsync(() -> {
                synchronized (outer) {
                    synchronized (inner) {
                        box.i += ++counter;
                    }
                }
            }, OTHER_THREAD).join();
        }
        return box.i;
    }

    static void closeElsewhere() {
        if (arena.scope().isAlive()) CompletableFuture.runAsync(arena::close, OTHER_THREAD).join();
    }

    static IntUnaryOperator adder(int amount) {
        return value -> value + amount;
    }

    static boolean between(int value, int low, int high) {
        return value >= low && value < high;
    }

    static Box unless(boolean condition, Box box) {
        return condition ? null : box;
    }

    static int order(int left, int right) {
        if (left == right) return 0;
        return left < right ? -1 : 1;
    }

    /** More classes than a profile lists, which select only three methods. */
    static final Shape[] SHAPES = {
        new Box(1, null) {}, new Box(2, null) {}, new Box(3, null) {}, new Box(4, null) {}, new Box(5, null) {},
        new Pair(6, 7), () -> 8,
    };
    static int turn;

    static Shape shape(int seed) {
        return SHAPES[Math.floorMod(seed + turn++ % 3, SHAPES.length)];
    }

    static int require(boolean holds, int value) {
        if (!holds) {
            throw new IllegalArgumentException();
        }
        return value;
    }

    static long digest(Object object) {
        long hash = 0;
        for (int depth = 0; depth < 4 && object instanceof Box box; depth++, object = box.next) {
            hash = hash * 31 + box.i + box.l + box.b + box.c + Double.hashCode(box.d);
        }
        return hash;
    }

    /** Tame inputs come first, so that a profile invites speculation that the later ones break. */
    static void check(String name, Program method, int rounds) {
        Program program = host.apply(method);
        long hash = 0;
        counter = shared = turn = identical = 0;
        late = ORIGIN;
        memory.fill((byte) 1);
        for (ByteBuffer it : BUFFERS) it.clear().put(new byte[160]);
        for (int round = 0; round < rounds; round++) {
            boolean wild = round >= rounds - 150;
            int i0 = wild ? EDGES[round % EDGES.length] : round % 3;
            int i1 = wild ? EDGES[round / 3 % EDGES.length] : 2;
            int[] array = wild && round % 17 == 0 ? null : new int[wild ? round % 9 : 8];
            for (int index = 0; array != null && index < array.length; index++) {
                array[index] = wild ? EDGES[(round + index) % EDGES.length] : index;
            }
            Box box = !wild || round % 5 > 1 ? new Box(i1, new Box(3, null)) : round % 5 == 0 ? new Crate(i0) : null;
            escaped = new Box(1, box);
            buffer = BUFFERS[wild ? round % 2 : name.length() % 2].clear();
            if (round % 4 == 0) {
                synchronized (LOCK) {
                    hash += run(program, i0, i1, array, box) + (Thread.holdsLock(LOCK) ? 1 : 0);
                }
            } else {
                hash += run(program, i0, i1, array, box);
            }
            hash = hash * 31 + Arrays.hashCode(array) + digest(box) + digest(escaped) + counter + shared + buffer.position();
            if (wild && !arena.scope().isAlive()) {
                arena = Arena.ofShared();
                memory = arena.allocate(160, 8);
            }
        }
        hash += Thread.holdsLock(LOCK) ? 1 : 0;
        System.out.println(name + " " + hash);
        if (identical > 0 && !isGuest) System.out.println("identical boxes in " + name + " " + identical);
    }

    static long run(Program program, int i0, int i1, int[] array, Box box) {
        try {
            return program.run(i0, i1, (long) i0 * i1 * i1, (double) i0 / i1, array, box);
        } catch (RuntimeException | LinkageError exception) {
            return exception.getClass().getName().hashCode();
        }
    }
}
