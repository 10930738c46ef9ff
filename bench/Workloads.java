import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Everyday Java, for measuring warm speed.
 *
 * <p>With no arguments it lists the workloads. With a name it hands that one to {@link Warm}.
 */
public class Workloads {
    static final Map<String, Callable<Long>> ALL = new LinkedHashMap<>();

    static {
        ALL.put("hash-map", Workloads::hashMap);
        ALL.put("tree-map", Workloads::treeMap);
        ALL.put("sort", Workloads::sort);
        ALL.put("shortest-paths", Workloads::shortestPaths);
        ALL.put("streams", Workloads::streams);
        ALL.put("strings", Workloads::strings);
        ALL.put("format", Workloads::format);
        ALL.put("regex", Workloads::regex);
        ALL.put("patterns", Workloads::patterns);
        ALL.put("trees", Workloads::trees);
        ALL.put("vectors", Workloads::vectors);
        ALL.put("matrices", Workloads::matrices);
        ALL.put("sieve", Workloads::sieve);
        ALL.put("edit-distance", Workloads::editDistance);
        ALL.put("waves", Workloads::waves);
        ALL.put("big-numbers", Workloads::bigNumbers);
        ALL.put("digests", Workloads::digests);
        ALL.put("aes-gcm", Workloads::aesGcm);
        ALL.put("buffers", Workloads::buffers);
        ALL.put("locks", Workloads::locks);
        ALL.put("exceptions", Workloads::exceptions);
    }

    static final List<String> WORDS = words();
    static final String TEXT = String.join(" ", WORDS);

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            ALL.keySet().forEach(System.out::println);
            return;
        }
        Warm.measure(ALL.get(args[0]));
    }

    static List<String> words() {
        Random random = new Random(1);
        List<String> words = new ArrayList<>();
        for (int i = 0; i < 20_000; i++) {
            String word = Integer.toString(50_000 + random.nextInt(3000) * 7919, 36);
            words.add(i % 40 == 0 ? word + "@example.org" : i % 7 == 0 ? Integer.toString(i) : word);
        }
        return words;
    }

    static long hashMap() {
        Map<String, Integer> counts = new HashMap<>();
        for (String word : WORDS) counts.merge(word, 1, Integer::sum);
        Set<Long> seen = new HashSet<>();
        for (var entry : counts.entrySet()) seen.add((long) entry.getKey().length() * entry.getValue() * 1021);
        return counts.size() * 1000L + seen.size();
    }

    static long treeMap() {
        TreeMap<Integer, String> map = new TreeMap<>();
        Random random = new Random(2);
        for (int i = 0; i < 8000; i++) map.put(random.nextInt(100_000), WORDS.get(i));
        long sum = 0;
        for (int key = 0; key < 100_000; key += 17) {
            var entry = map.floorEntry(key);
            if (entry != null) sum += entry.getValue().length();
        }
        return sum;
    }

    static long sort() {
        int[] numbers = new Random(3).ints(20_000).toArray();
        Arrays.sort(numbers);
        List<String> words = new ArrayList<>(WORDS.subList(0, 5000));
        words.sort(Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()));
        return numbers[1234] + words.get(2500).hashCode();
    }

    record Visit(int node, long distance) {}

    static long shortestPaths() {
        int side = 100;
        long[] best = new long[side * side];
        Arrays.fill(best, Long.MAX_VALUE);
        PriorityQueue<Visit> queue = new PriorityQueue<>(Comparator.comparingLong(Visit::distance));
        queue.add(new Visit(0, 0));
        while (!queue.isEmpty()) {
            Visit visit = queue.poll();
            if (visit.distance >= best[visit.node]) continue;
            best[visit.node] = visit.distance;
            for (int step : new int[] {1, -1, side, -side}) {
                int next = visit.node + step;
                if (next >= 0 && next < best.length) queue.add(new Visit(next, visit.distance + next * 31 % 17));
            }
        }
        return best[best.length - 1];
    }

    static long streams() {
        Map<Integer, Long> lengths = WORDS.stream()
                .filter(word -> word.charAt(0) != '1')
                .collect(Collectors.groupingBy(String::length, Collectors.counting()));
        long squares = IntStream.range(0, 50_000).filter(n -> n % 3 == 0).mapToLong(n -> (long) n * n).sum();
        return squares + lengths.get(5) + WORDS.stream().map(word -> word.substring(1)).distinct().count();
    }

    static long strings() {
        StringBuilder builder = new StringBuilder();
        for (String word : TEXT.split(" ")) {
            if (word.indexOf('@') > 0) builder.append(word.toUpperCase(Locale.ROOT));
            else if (!word.equals("14")) builder.append(word + ':' + word.length());
        }
        byte[] bytes = builder.toString().replace("EXAMPLE", "sample").getBytes(StandardCharsets.UTF_8);
        String again = new String(bytes, StandardCharsets.UTF_8);
        return again.hashCode() + again.indexOf("absent") + new String(again.toCharArray()).compareTo(again);
    }

    static long format() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            sum += String.format(Locale.ROOT, "%5d %s %.2f", i, WORDS.get(i), i / 7.0).length();
            sum += (long) Double.parseDouble(Double.toString(i * 1.37)) + Long.parseLong(Long.toString(i * 99991L));
        }
        return sum;
    }

    static final Pattern TOKEN = Pattern.compile("(\\w+)@(\\w+)\\.(?:org|com)|\\b\\d{3,4}\\b");

    static long regex() {
        long sum = 0;
        for (Matcher matcher = TOKEN.matcher(TEXT).region(0, 40_000); matcher.find(); ) sum += matcher.group().length();
        return sum;
    }

    sealed interface Expression {}
    record Literal(long value) implements Expression {}
    record Variable() implements Expression {}
    record Sum(Expression left, Expression right) implements Expression {}
    record Product(Expression left, Expression right) implements Expression {}

    static Expression expression(Random random, int depth) {
        if (depth == 0) return random.nextBoolean() ? new Variable() : new Literal(random.nextInt(9));
        Expression left = expression(random, depth - 1), right = expression(random, depth - 1);
        return random.nextInt(3) == 0 ? new Product(left, right) : new Sum(left, right);
    }

    static long evaluate(Expression expression, long x) {
        return switch (expression) {
            case Literal(long value) -> value;
            case Variable variable -> x;
            case Sum(var left, var right) -> evaluate(left, x) + evaluate(right, x);
            case Product(var left, var right) -> evaluate(left, x) * evaluate(right, x);
        };
    }

    static long patterns() {
        Expression expression = expression(new Random(4), 10);
        long sum = expression.equals(expression(new Random(4), 10)) ? 1 : 0;
        for (int x = 0; x < 100; x++) sum += evaluate(expression, x);
        return sum;
    }

    record Tree(Tree left, Tree right) {
        static Tree of(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1), of(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    static long trees() {
        Tree kept = Tree.of(15);
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += Tree.of(10).size();
        return sum + kept.size();
    }

    record Point(double x, double y, double z) {
        Point plus(Point other) { return new Point(x + other.x, y + other.y, z + other.z); }
        Point times(double factor) { return new Point(x * factor, y * factor, z * factor); }
        double length() { return Math.sqrt(x * x + y * y + z * z); }
    }

    static long vectors() {
        Point[] places = new Point[40];
        for (int i = 0; i < places.length; i++) places[i] = new Point(i, i * i % 7, -i);
        for (int step = 0; step < 100; step++) {
            for (int i = 0; i < places.length; i++) {
                Point pull = new Point(0, 0, 0);
                for (Point other : places) {
                    Point offset = other.plus(places[i].times(-1));
                    pull = pull.plus(offset.times(1 / (1 + offset.length())));
                }
                places[i] = places[i].plus(pull.times(0.001));
            }
        }
        return (long) (places[7].length() * 1e6);
    }

    static long matrices() {
        int size = 128;
        double[][] a = new double[size][size], product = new double[size][size];
        for (int i = 0; i < size; i++) for (int j = 0; j < size; j++) a[i][j] = (i * 3 + j) % 11;
        for (int i = 0; i < size; i++) {
            for (int k = 0; k < size; k++) {
                double factor = a[i][k];
                double[] row = a[k], into = product[i];
                for (int j = 0; j < size; j++) into[j] += factor * row[j];
            }
        }
        return (long) product[17][42];
    }

    static long sieve() {
        boolean[] composite = new boolean[500_000];
        long sum = 0;
        for (int n = 2; n < composite.length; n++) {
            if (composite[n]) continue;
            sum += n;
            for (int multiple = 2 * n; multiple < composite.length; multiple += n) composite[multiple] = true;
        }
        return sum;
    }

    static long editDistance() {
        String from = TEXT.substring(0, 700), to = TEXT.substring(300, 1000);
        int[] above = IntStream.rangeClosed(0, to.length()).toArray(), row = new int[above.length];
        for (int i = 1; i <= from.length(); i++) {
            row[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int change = above[j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                row[j] = Math.min(change, Math.min(above[j], row[j - 1]) + 1);
            }
            int[] spare = above;
            above = row;
            row = spare;
        }
        return above[to.length()];
    }

    static long waves() {
        double sum = 0;
        for (int i = 1; i < 20_000; i++) {
            double t = i / 100.0;
            sum += Math.sin(t) * Math.exp(-t / 50) + Math.cos(t) * Math.log(t + 1) + Math.pow(t, 0.3) + Math.round(t);
        }
        return (long) sum;
    }

    static long bigNumbers() {
        BigInteger factorial = BigInteger.ONE;
        for (int n = 2; n < 800; n++) factorial = factorial.multiply(BigInteger.valueOf(n));
        BigInteger modulus = BigInteger.TWO.pow(1024).subtract(BigInteger.valueOf(105));
        BigDecimal harmonic = BigDecimal.ZERO;
        for (int n = 1; n < 500; n++) harmonic = harmonic.add(BigDecimal.ONE.divide(new BigDecimal(n), MathContext.DECIMAL128));
        return factorial.toString().hashCode() + factorial.modPow(modulus.shiftRight(3), modulus).longValue() + harmonic.hashCode();
    }

    static long digests() throws Exception {
        byte[] bytes = TEXT.getBytes(StandardCharsets.ISO_8859_1);
        CRC32 crc = new CRC32();
        crc.update(bytes);
        long sum = crc.getValue() + Arrays.hashCode(bytes) + Base64.getEncoder().encode(bytes).length;
        for (String name : List.of("SHA-256", "SHA-1", "MD5")) sum += MessageDigest.getInstance(name).digest(bytes)[0];
        return sum;
    }

    /** Seals and opens messages of the sizes that a TLS connection carries. */
    static long aesGcm() throws Exception {
        byte[] bytes = TEXT.getBytes(StandardCharsets.ISO_8859_1);
        var key = new SecretKeySpec(bytes, 0, 32, "AES");
        Cipher sealer = Cipher.getInstance("AES/GCM/NoPadding"), opener = Cipher.getInstance("AES/GCM/NoPadding");
        long sum = 0;
        for (int message = 0; message < 60; message++) {
            var nonce = new GCMParameterSpec(128, ByteBuffer.allocate(12).putInt(message).array());
            sealer.init(Cipher.ENCRYPT_MODE, key, nonce);
            byte[] sealed = sealer.doFinal(bytes, message, new int[] {100, 1400, 16_384}[message % 3]);
            opener.init(Cipher.DECRYPT_MODE, key, nonce);
            sum = sum * 31 + sealed[sealed.length - 1] + opener.doFinal(sealed)[99];
        }
        return sum;
    }

    static long buffers() {
        ByteBuffer buffer = ByteBuffer.allocate(1 << 19);
        for (int i = 0; buffer.remaining() >= 15; i++) buffer.putInt(i).putLong(i * 31L).put((byte) i).putShort((short) i);
        long sum = 0;
        for (buffer.flip(); buffer.hasRemaining(); ) sum += buffer.getInt() ^ buffer.getLong() + buffer.get() * buffer.getShort();
        return sum;
    }

    static long locks() {
        var counts = new ConcurrentHashMap<String, AtomicLong>();
        var lock = new ReentrantLock();
        var log = new StringBuffer();
        long guarded = 0;
        for (String word : WORDS) {
            counts.computeIfAbsent(word, key -> new AtomicLong()).incrementAndGet();
            log.append(word.charAt(0));
            lock.lock();
            try {
                guarded += word.length();
            } finally {
                lock.unlock();
            }
        }
        return guarded + counts.size() + log.length();
    }

    static long exceptions() {
        long sum = 0;
        for (String word : WORDS.subList(0, 1000)) {
            try {
                sum += Integer.parseInt(word);
            } catch (NumberFormatException notANumber) {
                sum += notANumber.getMessage().length();
            }
        }
        return sum;
    }
}
