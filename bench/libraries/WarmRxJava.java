import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Observable;

/** RxJava pushes orders through chains of operators. */
final class WarmRxJava {
    public static void main(String[] arguments) throws Exception {
        var orders = Data.orders(3000);
        Warm.measure(() -> {
            long byCity = Flowable.fromIterable(orders).filter(Data.Order::paid).groupBy(Data.Order::city)
                    .flatMapSingle(city -> city.concatMapIterable(Data.Order::items).map(Data.Item::quantity).reduce(0, Integer::sum))
                    .reduce(0L, Long::sum).blockingGet();
            long windows = Observable.fromIterable(orders).flatMap(order -> Observable.fromIterable(order.items()))
                    .map(Data.Item::product).distinctUntilChanged().zipWith(Observable.range(0, 100_000), (name, at) -> name.length() + at)
                    .scan(Integer::sum).buffer(8, 4).map(window -> window.getLast() - window.getFirst()).reduce(0L, Long::sum).blockingGet();
            return byCity + windows;
        });
    }
}
