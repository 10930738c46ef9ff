import java.util.Scanner;
import java.util.concurrent.Callable;

/** Repeats a piece of work when it is told to, and times it. */
public final class Warm {
    private Warm() {}

    /**
     * Reads durations in milliseconds. For each it repeats the work that long, and prints the result, which must be the
     * same each time, and the microseconds of one run by the clock.
     */
    public static void measure(Callable<Long> work) throws Exception {
        long expected = work.call();
        for (var durations = new Scanner(System.in); durations.hasNextLong(); ) {
            long nanos = durations.nextLong() * 1_000_000, start = System.nanoTime(), runs = 0, elapsed;
            do {
                if (work.call() != expected) throw new AssertionError("the result changed");
                runs++;
                elapsed = System.nanoTime() - start;
            } while (elapsed < nanos);
            System.out.println(expected + " " + elapsed / runs / 1000);
        }
    }
}
