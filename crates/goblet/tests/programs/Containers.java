// stress: few-registers deoptimize

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.util.*;
import java.util.stream.*;

/** Collections, sorting, streams and big numbers. */
public class Containers {
    record Item(String name, int weight, DayOfWork day) {}
    enum DayOfWork { EARLY, MIDDLE, LATE }

    /** Few hash codes, so that buckets turn into trees. */
    record Colliding(int id) implements Comparable<Colliding> {
        @Override public int hashCode() { return id % 3; }
        @Override public int compareTo(Colliding other) { return Integer.compare(id, other.id); }
    }

    public static void main(String[] args) {
        var random = new Random(42);
        for (Map<Colliding, Integer> map : List.<Map<Colliding, Integer>>of(new HashMap<>(), new TreeMap<>(), new LinkedHashMap<>(), new Hashtable<>())) {
            for (int i = 0; i < 2000; i++) {
                var key = new Colliding(random.nextInt(200));
                if (i % 4 == 0) map.remove(key); else map.merge(key, i, Integer::sum);
            }
            System.out.println(map.getClass().getSimpleName() + " " + map.size() + " " + map.hashCode());
        }
        for (Queue<Integer> queue : List.<Queue<Integer>>of(new ArrayDeque<>(), new LinkedList<>(), new PriorityQueue<>())) {
            random.ints(500, 0, 1000).forEach(queue::add);
            queue.removeIf(n -> n % 3 == 0);
            System.out.println(Stream.generate(queue::poll).limit(8).toList());
        }
        int[] ints = random.ints(5000).toArray();
        double[] doubles = random.doubles(1000).toArray();
        Arrays.sort(ints);
        Arrays.sort(doubles);
        System.out.println(Arrays.hashCode(ints) + " " + Arrays.hashCode(doubles) + " " + Arrays.binarySearch(ints, ints[1234]));

        List<Item> items = IntStream.range(0, 600).mapToObj(i -> new Item("item" + i, random.nextInt(50), DayOfWork.values()[i % 3]))
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.shuffle(items, random);
        items.sort(Comparator.comparingInt(Item::weight).reversed().thenComparing(Item::day));
        System.out.println(items.subList(0, 3));
        System.out.println(items.stream().collect(Collectors.groupingBy(Item::day, () -> new EnumMap<>(DayOfWork.class), Collectors.averagingInt(Item::weight))));
        System.out.println(items.stream().map(Item::name).flatMap(name -> name.chars().boxed()).distinct().sorted().map(Character::toString).collect(Collectors.joining()));
        System.out.println(Stream.iterate(1, n -> n * 3).takeWhile(n -> n < 3000).gather(Gatherers.windowSliding(3)).toList());
        try {
            for (Item item : items) items.remove(item);
        } catch (ConcurrentModificationException e) {
            System.out.println("modified, " + items.size());
        }
        var bits = new BitSet();
        IntStream.range(0, 300).filter(n -> BigInteger.valueOf(n).isProbablePrime(20)).forEach(bits::set);
        System.out.println(bits.cardinality() + " " + bits.nextSetBit(200) + " " + EnumSet.complementOf(EnumSet.of(DayOfWork.MIDDLE)));
        BigInteger factorial = LongStream.rangeClosed(1, 400).mapToObj(BigInteger::valueOf).reduce(BigInteger.ONE, BigInteger::multiply);
        System.out.println(factorial.pow(3).toString().hashCode() + " " + factorial.sqrt().bitLength() + " "
                + BigInteger.TWO.modPow(factorial, BigInteger.TEN.pow(40).add(BigInteger.ONE)));
        System.out.println(BigDecimal.TWO.sqrt(new MathContext(40)) + " " + new BigDecimal(0.1));
    }
}
