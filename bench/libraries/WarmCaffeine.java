import com.github.benmanes.caffeine.cache.Caffeine;
import java.time.Duration;

/** Caffeine serves skewed requests from a cache that is too small for them. */
final class WarmCaffeine {
    public static void main(String[] arguments) throws Exception {
        var requests = Data.words(20_000);
        Warm.measure(() -> {
            var cache = Caffeine.newBuilder().executor(Runnable::run).maximumSize(1000)
                    .expireAfterWrite(Duration.ofHours(1)).recordStats().<String, Integer>build(String::length);
            long sum = 0;
            for (String request : requests) sum += cache.get(request);
            return sum + cache.stats().requestCount();
        });
    }
}
