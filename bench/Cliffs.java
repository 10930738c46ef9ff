import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;

/** Code that is many times slower unless the VM has one particular mechanism. With no argument it lists its workloads. */
public final class Cliffs {
    private static final int WAITERS = 20_000;

    private Cliffs() {}

    public static void main(String[] args) throws Exception {
        Map<String, Callable<Long>> workloads = new LinkedHashMap<>();
        workloads.put("local-lock", Cliffs::localLocks);
        workloads.put("counting-loop", Cliffs::countingLoops);
        workloads.put("waiters-notified", () -> wakeWaiters(false));
        workloads.put("waiters-interrupted", () -> wakeWaiters(true));
        if (args.length == 0) workloads.keySet().forEach(System.out::println);
        else Warm.measure(workloads.get(args[0]));
    }

    /** Locks an array that no other thread can see. */
    private static int tally(int buckets) {
        int[] counts = new int[buckets];
        int sum = 0;
        for (int step = 0; step < 1000; step++) {
            synchronized (counts) {
                sum += counts[step & 7] += step;
            }
        }
        return sum;
    }

    private static long localLocks() {
        long sum = 0;
        for (int round = 0; round < 1000; round++) sum += tally(8 + round % 4);
        return sum;
    }

    private static int skip(int position, int records) {
        for (int record = 0; record < records; record++) position += 3;
        return position;
    }

    private static long countingLoops() {
        int position = 0;
        for (int round = 0; round < 100_000; round++) position = skip(position, 20_000 + round % 8);
        return position;
    }

    /** Virtual threads wait on one monitor, and leave one by one: from the front, or interrupted from the back. */
    private static long wakeWaiters(boolean interrupts) throws InterruptedException {
        boolean[] isOpen = new boolean[1];
        var arrived = new CountDownLatch(WAITERS);
        var threads = new Thread[WAITERS];
        for (int index = 0; index < WAITERS; index++) {
            threads[index] = Thread.startVirtualThread(() -> {
                synchronized (isOpen) {
                    arrived.countDown();
                    try {
                        while (!isOpen[0]) isOpen.wait();
                    } catch (InterruptedException e) {
                        Thread.currentThread().interrupt();
                    }
                }
            });
        }
        arrived.await();
        for (int index = WAITERS - 1; index >= 0; index--) {
            if (interrupts) threads[index].interrupt();
            else {
                synchronized (isOpen) {
                    isOpen[0] = true;
                    isOpen.notify();
                }
            }
        }
        for (Thread thread : threads) thread.join();
        return WAITERS;
    }
}
