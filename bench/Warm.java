import java.util.Scanner;
import java.util.concurrent.Callable;

/** Repeats a piece of work, and prints its result, which must be the same each time, and the microseconds of one run. */
public final class Warm {
    private Warm() {}

    /** Measures for each number of milliseconds that it reads, so that several processes can take turns. */
    public static void measure(Callable<Long> work) throws Exception {
        long expected = work.call();
        for (var durations = new Scanner(System.in); durations.hasNextLong(); ) {
            System.out.println(expected + " " + repeat(work, expected, durations.nextLong()));
        }
    }

    /** Measures once, after warming up. */
    public static void measure(Callable<Long> work, String warmMillis, String measureMillis) throws Exception {
        long expected = work.call();
        repeat(work, expected, Long.parseLong(warmMillis));
        System.out.println(expected + " " + repeat(work, expected, Long.parseLong(measureMillis)));
    }

    private static long repeat(Callable<Long> work, long expected, long millis) throws Exception {
        long start = System.nanoTime(), runs = 0, elapsed;
        do {
            if (work.call() != expected) throw new AssertionError("the result changed");
            runs++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < millis * 1_000_000);
        return elapsed / runs / 1000;
    }
}
