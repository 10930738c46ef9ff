import com.google.re2j.Pattern;
import java.util.stream.Stream;

/** RE2/J searches text and replaces in it. */
final class WarmRe2j {
    public static void main(String[] arguments) throws Exception {
        String text = Data.text(150);
        var patterns = Stream.of("\\b(\\w+)ra (\\w+)\\b", "(?i)gor|lem|qui[a-m]+", "(?m)^[a-f]\\S* .*\\.$").map(Pattern::compile).toList();
        Warm.measure(() -> {
            long sum = patterns.getFirst().matcher(text).replaceAll("$2 $1").hashCode();
            for (Pattern pattern : patterns) {
                for (var matcher = pattern.matcher(text); matcher.find(); ) sum += matcher.end();
            }
            return sum;
        });
    }
}
