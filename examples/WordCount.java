import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Prints the ten most frequent long words in the files that it is given. */
public class WordCount {
    private static final Pattern WORD = Pattern.compile("\\p{L}{5,}");

    public static void main(String[] args) {
        if (args.length == 0) {
            System.err.println("usage: word-count FILE...");
            System.exit(2);
        }
        var counts = new TreeMap<String, Integer>();
        for (String file : args) {
            try {
                WORD.matcher(Files.readString(Path.of(file))).results()
                        .forEach(word -> counts.merge(word.group().toLowerCase(Locale.ROOT), 1, Integer::sum));
            } catch (IOException e) {
                System.err.println("cannot read " + file + ": " + e);
                System.exit(1);
            }
        }
        counts.entrySet().stream()
                .sorted(Map.Entry.<String, Integer>comparingByValue().reversed())
                .limit(10)
                .forEach(entry -> System.out.printf("%6d %s%n", entry.getValue(), entry.getKey()));
    }
}
