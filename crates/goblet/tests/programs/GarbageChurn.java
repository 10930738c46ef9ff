// stress: cycles few-registers deoptimize

import java.util.Random;

/** Live data survives many collections: old objects that point at young ones, large arrays, hashes and locks. */
public class GarbageChurn {
    static final class Node {
        Node left, right;
        final long value;

        Node(int depth, long value) {
            this.value = value;
            if (depth > 0) {
                left = new Node(depth - 1, value * 2);
                right = new Node(depth - 1, value * 2 + 1);
            }
        }

        long sum() {
            return left == null ? value : value + left.sum() - right.sum() * 3;
        }
    }

    /** A built executable may have this array in its image. */
    static final Object[] ROOTS = new Object[64];

    static long churn(int seed) {
        var random = new Random(seed);
        Node[] table = new Node[50_000];
        Node[] recent = new Node[8];
        long checksum = 0;
        for (int round = 0; round < 40_000; round++) {
            Node tree = new Node(4, round);
            recent[round % 8] = tree;
            int at = random.nextInt(table.length);
            if (table[at] == null) table[at] = new Node(1, round); else table[at].left = tree.left;
            if (round % 512 == 0) {
                System.arraycopy(recent, 0, table, random.nextInt(table.length - 8), 8);
                byte[] large = new byte[random.nextInt(1 << 20) + 1];
                checksum += large[large.length - 1]++;
                ROOTS[seed * 32 + round / 512 % 32] = new Object[] {large, tree};
            }
        }
        for (Node node : table) checksum = checksum * 31 + (node == null ? 0 : node.sum());
        return checksum;
    }

    public static void main(String[] args) throws Exception {
        Object hashed = new Object();
        int hash = hashed.hashCode();
        Node chain = null;
        for (int i = 0; i < 200_000; i++) {
            Node link = new Node(0, i);
            link.right = chain;
            chain = link;
        }
        long[] other = new long[1];
        Thread thread = Thread.ofPlatform().start(() -> other[0] = churn(1));
        synchronized (hashed) {
            System.out.println(churn(0));
            thread.join();
            System.gc();
            System.out.println(other[0] + " " + Thread.holdsLock(hashed) + " " + (hashed.hashCode() == hash));
        }
        long total = 0;
        for (; chain != null; chain = chain.right) total += chain.value;
        for (Object root : ROOTS) total += ((byte[]) ((Object[]) root)[0]).length + ((Node) ((Object[]) root)[1]).sum();
        System.out.println(total);
        try {
            System.out.println(new long[Integer.MAX_VALUE].length);
        } catch (OutOfMemoryError e) {
            System.out.println("too large");
        }
    }
}
