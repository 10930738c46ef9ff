import ch.qos.logback.classic.LoggerContext;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reactor runs a small pipeline for each order, inside a long one. */
final class WarmReactor {
    public static void main(String[] arguments) throws Exception {
        // Logback is on the class path, and would print Reactor's first words among the results.
        ((LoggerContext) LoggerFactory.getILoggerFactory()).reset();
        var orders = Data.orders(3000);
        Warm.measure(() -> Flux.fromIterable(orders)
                .flatMap(order -> Mono.just(order).filter(Data.Order::paid).flatMapIterable(Data.Order::items)
                        .map(Data.Item::quantity).reduce(Integer::sum).defaultIfEmpty(0).zipWith(Mono.fromCallable(order::city)))
                .window(50)
                .concatMap(window -> window.collectMultimap(pair -> pair.getT2(), pair -> pair.getT1()))
                .reduce(0L, (sum, cities) -> sum + cities.hashCode())
                .block());
    }
}
