import org.eclipse.collections.api.factory.Lists;

/** Eclipse Collections groups, counts and sorts orders. */
final class WarmEclipseCollections {
    public static void main(String[] arguments) throws Exception {
        var orders = Lists.immutable.withAll(Data.orders(4000));
        Warm.measure(() -> {
            var items = orders.asLazy().select(Data.Order::paid).flatCollect(Data.Order::items).toList();
            long sum = items.countBy(Data.Item::product).topOccurrences(10).sumOfInt(pair -> pair.getTwo());
            sum += items.sumByInt(Data.Item::product, Data.Item::quantity).max();
            sum += orders.groupBy(Data.Order::city).multiValuesView().collectInt(group -> group.collect(Data.Order::customer).toSet().size()).sum();
            return sum + items.toSortedListBy(Data.Item::price).collectInt(Data.Item::quantity).distinct().hashCode();
        });
    }
}
