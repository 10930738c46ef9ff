import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;

/** The made-up text and business records that the workloads share. They are the same in every run. */
public final class Data {
    private static final String[] SYLLABLES = "an ber co da el fi gor hu in jo ka lem mi no or pa qui ra su ti ur vé wo zy".split(" ");
    private static final List<String> VOCABULARY = vocabulary();

    private Data() {}

    public record Item(String product, int quantity, double price) {}

    public record Order(long id, String customer, String city, boolean paid, String note, List<Item> items) {}

    /** A few words are common and most are rare, as in prose. */
    static String word(Random random) {
        double rank = random.nextDouble();
        return VOCABULARY.get((int) (rank * rank * rank * VOCABULARY.size()));
    }

    static String sentence(Random random) {
        var words = new StringJoiner(" ", "", ".");
        for (int count = random.nextInt(4, 14); count > 0; count--) words.add(word(random));
        return words.toString();
    }

    static List<String> words(int count) {
        var random = new Random(1);
        var words = new ArrayList<String>();
        while (words.size() < count) words.add(word(random));
        return words;
    }

    static String text(int sentences) {
        var random = new Random(1);
        var text = new StringBuilder();
        for (int index = 0; index < sentences; index++) text.append(sentence(random)).append('\n');
        return text.toString();
    }

    static List<Order> orders(int count) {
        var random = new Random(1);
        var orders = new ArrayList<Order>();
        for (int id = 0; id < count; id++) {
            var items = new ArrayList<Item>();
            for (int left = random.nextInt(1, 6); left > 0; left--) {
                items.add(new Item(word(random), random.nextInt(1, 20), random.nextInt(10_000) / 100.0));
            }
            String note = sentence(random) + (id % 5 == 0 ? " \"Fragile\", <keep> dry & cool." : "");
            orders.add(new Order(1_000_003L * id, word(random) + " " + word(random), VOCABULARY.get(id % 40), id % 3 > 0, note, items));
        }
        return orders;
    }

    private static List<String> vocabulary() {
        var random = new Random(0);
        var words = new ArrayList<String>();
        while (words.size() < 4000) {
            var word = new StringBuilder();
            for (int count = random.nextInt(2, 5); count > 0; count--) word.append(SYLLABLES[random.nextInt(SYLLABLES.length)]);
            words.add(word.toString());
        }
        return words;
    }
}
