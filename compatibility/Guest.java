import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Runs parts of Java and its library until Espresso has compiled them. {@code java} must print the same. */
public final class Guest {
    private static final int ROUNDS = 2000;
    private static final Pattern PAIR = Pattern.compile("(\\w+)=(\\w+)");

    private Guest() {}

    private sealed interface Shape {}

    private record Circle(double radius) implements Shape {}

    private record Box(int width, int height) implements Shape {}

    public static void main(String[] args) {
        List<IntFunction<Object>> workloads = List.of(Guest::numbers, Guest::containers, Guest::text, Guest::control);
        for (IntFunction<Object> workload : workloads) {
            int digest = 0;
            for (int round = 0; round < ROUNDS; round++) {
                digest = 31 * digest + workload.apply(round).toString().hashCode();
            }
            System.out.println(digest);
        }
    }

    private static Object numbers(int seed) {
        BigInteger total = BigInteger.ONE;
        for (int step = 1; step < 40; step++) {
            total = total.multiply(BigInteger.valueOf(seed % 7 + 2)).add(BigInteger.valueOf(step));
        }
        return List.of(total, total.mod(BigInteger.valueOf(1009)), Math.sqrt(seed), Long.rotateLeft(seed, 61));
    }

    private static Object containers(int seed) {
        Map<Integer, Long> counts = new ConcurrentHashMap<>();
        IntStream.range(0, 24).forEach(index -> counts.merge(index * seed % 7, 1L, Long::sum));
        return List.of(new TreeMap<>(counts), counts.values().stream().sorted().distinct().toList());
    }

    private static Object text(int seed) {
        String line = IntStream.range(0, 6).mapToObj(index -> "k" + index + "=" + Integer.toHexString(index * seed))
                .collect(Collectors.joining(" "));
        return new StringBuffer(PAIR.matcher(line).replaceAll("$2:$1")).reverse();
    }

    private static synchronized Object control(int seed) {
        List<Object> results = new ArrayList<>();
        for (int step = seed; step < seed + 8; step++) {
            Shape shape = step % 2 == 0 ? new Circle(step) : new Box(step, step % 3);
            try {
                results.add(switch (shape) {
                    case Circle(double radius) -> radius * radius;
                    case Box(int width, int height) -> width / height;
                });
            } catch (ArithmeticException failure) {
                results.add(shape);
            }
        }
        return results;
    }
}
