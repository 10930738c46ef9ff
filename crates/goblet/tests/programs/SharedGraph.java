// stress: cycles
import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/**
 * Threads mutate graphs at random, and compare them with models that hold only numbers. They hide objects from a
 * marking in every way that a program can: in locals, in weak references, in interned strings and in other threads.
 */
public class SharedGraph {
    static final int THREADS = 4, ROOTS = 256, EDGES = 3, STEPS = 60_000;

    static final class Node {
        final int number;
        final Object payload;
        final Node[] edges = new Node[EDGES];
        Node next;

        Node(int number, Object payload) {
            this.number = number;
            this.payload = payload;
        }
    }

    /** Any thread takes what another has left here. */
    static final AtomicReferenceArray<Node> EXCHANGE = new AtomicReferenceArray<>(64);

    static Object payload(int number) {
        if (number % 4001 == 0) {
            var large = new Object[100_000];
            large[number % large.length] = Integer.valueOf(number);
            return large;
        }
        return switch (number % 3) {
            case 0 -> ("name " + number % 5000).intern();
            case 1 -> new long[] {number, ~number};
            default -> List.of(new StringBuilder().append(number));
        };
    }

    static void checkPayload(Node node) {
        int number = node.number;
        boolean isRight = switch (node.payload) {
            case Object[] large -> large[number % large.length].equals(number);
            case String name -> name == ("name " + number % 5000).intern();
            case long[] pair -> pair[0] == number && pair[1] == ~number;
            case List<?> list -> list.getFirst().toString().equals(String.valueOf(number));
            default -> false;
        };
        if (!isRight) throw new AssertionError("the payload of " + number);
    }

    static final class Mutator implements Callable<Long> {
        final SplittableRandom random;
        final Node[] roots = new Node[ROOTS];
        final int[] rootModel = new int[ROOTS];
        /** The edges of each node, and then its next one. Zero is null. */
        final int[][] model = new int[STEPS + 1][];
        final List<WeakReference<Node>> weak = new ArrayList<>(Collections.nCopies(ROOTS, new WeakReference<>(null)));

        Mutator(int seed) {
            random = new SplittableRandom(seed);
        }

        static int number(Node node) {
            return node == null ? 0 : node.number;
        }

        Node any(Node fallback) {
            Node node = Objects.requireNonNullElse(roots[random.nextInt(ROOTS)], fallback);
            for (int hops = random.nextInt(6); hops > 0; hops--) node = Objects.requireNonNullElse(get(node, random.nextInt(EDGES + 1)), node);
            return node;
        }

        static Node get(Node node, int edge) {
            return edge == EDGES ? node.next : node.edges[edge];
        }

        void set(Node node, int edge, Node target) {
            if (edge == EDGES) node.next = target;
            else node.edges[edge] = target;
            model[node.number][edge] = number(target);
        }

        void check(Node node) {
            checkPayload(node);
            for (int edge = 0; edge <= EDGES; edge++) {
                if (number(get(node, edge)) != model[node.number][edge]) throw new AssertionError("an edge of " + node.number);
            }
        }

        /** Returns the sum of the numbers that it reaches. */
        long checkAll(Node... starts) {
            var seen = new HashMap<Integer, Node>();
            var stack = new ArrayList<>(Arrays.asList(starts));
            long sum = 0;
            while (!stack.isEmpty()) {
                Node node = stack.removeLast();
                if (node == null) continue;
                Node earlier = seen.put(node.number, node);
                if (earlier != null && earlier != node) throw new AssertionError("two copies of " + node.number);
                if (earlier != null) continue;
                check(node);
                sum += node.number;
                for (int edge = 0; edge <= EDGES; edge++) stack.add(get(node, edge));
            }
            return sum;
        }

        @Override
        public Long call() {
            long sum = 0;
            Node carried = null, revived = null;
            for (int step = 1; step <= STEPS; step++) {
                model[step] = new int[EDGES + 1];
                Node fresh = new Node(step, payload(step)), first = any(fresh), second = any(fresh);
                int root = random.nextInt(ROOTS), edge = random.nextInt(EDGES + 1);
                set(fresh, edge, first);
                switch (random.nextInt(9)) {
                    case 0, 1 -> {
                        set(fresh, EDGES, roots[root]);
                        roots[root] = fresh;
                        rootModel[root] = step;
                    }
                    case 2, 3 -> set(second, edge, fresh);
                    case 4 -> {
                        Node taken = get(first, edge);
                        set(first, edge, carried);
                        carried = taken;
                    }
                    case 5 -> {
                        System.arraycopy(first.edges, 0, second.edges, 0, EDGES);
                        System.arraycopy(model[first.number], 0, model[second.number], 0, EDGES);
                    }
                    case 6 -> weak.set(root, new WeakReference<>(first));
                    case 7 -> {
                        if (revived != null) check(revived);
                        revived = weak.get(root).get();
                    }
                    default -> {
                        Node gift = new Node(step, payload(step));
                        gift.next = EXCHANGE.getAndSet(root % EXCHANGE.length(), null);
                        if (gift.next != null) {
                            checkPayload(gift.next);
                            gift.next.next = null;
                        }
                        EXCHANGE.set(step % EXCHANGE.length(), gift);
                    }
                }
                if (step % 10_000 == 0) {
                    if (!Arrays.equals(Arrays.stream(roots).mapToInt(Mutator::number).toArray(), rootModel)) throw new AssertionError("a root");
                    sum = 31 * sum + checkAll(roots) + checkAll(carried);
                    checkAll(revived);
                }
            }
            return sum;
        }
    }

    public static void main(String[] args) throws Exception {
        try (var platform = Executors.newCachedThreadPool(); var virtual = Executors.newVirtualThreadPerTaskExecutor()) {
            var results = new ArrayList<Future<Long>>();
            for (int seed = 0; seed < THREADS; seed++) results.add((seed == 0 ? virtual : platform).submit(new Mutator(seed)));
            for (var result : results) System.out.println(result.get());
        }
    }
}
