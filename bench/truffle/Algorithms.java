import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.Value;

/**
 * Integer loops and recursive calls, in plain Java or in the example language.
 *
 * <p>It takes `java` or the path of `algorithms.sip`, then names and durations. It prints what `js/harness.mjs` does.
 */
public final class Algorithms {
    private record Algorithm(String name, long size, LongUnaryOperator inJava) {}

    private static final List<Algorithm> ALL = List.of(
            new Algorithm("collatz", 30_000, Algorithms::collatz),
            new Algorithm("primes", 100_000, Algorithms::primes),
            new Algorithm("triples", 400, Algorithms::triples),
            new Algorithm("fibonacci", 31, Algorithms::fibonacci),
            new Algorithm("takeuchi", 8, Algorithms::takeuchi));

    private Algorithms() {}

    public static void main(String[] args) throws Exception {
        if (args.length != 2 && args.length != 4) {
            System.err.println("usage: Algorithms (java | algorithms.sip) (all | NAME[,NAME...]) [WARM_MS MEASURE_MS]");
            System.exit(2);
        }
        List<Algorithm> chosen = args[1].equals("all") ? ALL : Stream.of(args[1].split(",")).map(Algorithms::named).toList();
        for (Algorithm algorithm : chosen) {
            if (args[0].equals("java")) {
                report(algorithm, algorithm.inJava, args);
                continue;
            }
            try (Context context = Context.newBuilder("sip").allowExperimentalOptions(true).build()) {
                Value function = context.eval(Source.create("sip", Files.readString(Path.of(args[0])) + algorithm.name));
                report(algorithm, size -> function.execute(size).asLong(), args);
            }
        }
    }

    private static Algorithm named(String name) {
        return ALL.stream().filter(algorithm -> algorithm.name.equals(name)).findAny()
                .orElseThrow(() -> new IllegalArgumentException("there is no algorithm named " + name));
    }

    private static void report(Algorithm algorithm, LongUnaryOperator function, String[] args) throws Exception {
        System.out.print(algorithm.name + " ");
        if (args.length == 4) {
            Warm.measure(() -> function.applyAsLong(algorithm.size), args[2], args[3]);
        } else {
            System.out.println(function.applyAsLong(algorithm.size));
        }
    }

    static long collatz(long limit) {
        long total = 0;
        for (long start = 1; start < limit; start++) {
            long n = start;
            while (n != 1) {
                n = n % 2 == 0 ? n / 2 : 3 * n + 1;
                total++;
            }
        }
        return total;
    }

    static boolean isPrime(long n) {
        for (long divisor = 2; divisor * divisor <= n; divisor++) {
            if (n % divisor == 0) {
                return false;
            }
        }
        return true;
    }

    static long primes(long limit) {
        long count = 0;
        for (long n = 2; n < limit; n++) {
            if (isPrime(n)) {
                count++;
            }
        }
        return count;
    }

    /** The perimeters of the right triangles with whole sides. */
    static long triples(long limit) {
        long total = 0;
        for (long c = 1; c < limit; c++) {
            for (long b = 1; b < c; b++) {
                for (long a = 1; a < b; a++) {
                    long excess = a * a + b * b - c * c;
                    if (excess == 0) {
                        total += a + b + c;
                    }
                    if (excess >= 0) {
                        break;
                    }
                }
            }
        }
        return total;
    }

    static long fibonacci(long n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static long tak(long x, long y, long z) {
        return y >= x ? z : tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y));
    }

    static long takeuchi(long n) {
        return tak(3 * n, 2 * n, n);
    }
}
