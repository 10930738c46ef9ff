import java.util.concurrent.Callable;

/** Repeats a piece of work until it is warm, and then times it. */
public final class Warm {
    private Warm() {}

    /**
     * Prints the result, which must be the same each time, and the microseconds for one run: first by the clock, then in
     * processor time. Each phase lasts for its milliseconds both by the clock, so that a compiler's threads take
     * nothing from it, and in processor time, so that a busy machine does not cut it short.
     */
    public static void measure(Callable<Long> work, String warmMillis, String measureMillis) throws Exception {
        long expected = work.call();
        repeat(work, expected, Long.parseLong(warmMillis));
        long start = System.nanoTime(), startCpu = cpuNanos();
        long runs = repeat(work, expected, Long.parseLong(measureMillis));
        long wall = System.nanoTime() - start, cpu = cpuNanos() - startCpu;
        System.out.println(expected + " " + wall / runs / 1000 + " " + cpu / runs / 1000);
    }

    private static long repeat(Callable<Long> work, long expected, long millis) throws Exception {
        long runs = 0;
        long end = System.nanoTime() + millis * 1_000_000, endCpu = cpuNanos() + millis * 1_000_000;
        while (System.nanoTime() < end || cpuNanos() < endCpu) {
            for (long pause = System.nanoTime() + 50_000_000; System.nanoTime() < pause; runs++) {
                if (work.call() != expected) throw new AssertionError("the result changed");
            }
        }
        return runs;
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }
}
