import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.yaml.snakeyaml.Yaml;

/** SnakeYAML dumps and loads a tree of maps and lists. */
final class WarmSnakeYaml {
    public static void main(String[] arguments) throws Exception {
        var tree = Data.orders(100).stream().map(WarmSnakeYaml::tree).toList();
        var yaml = new Yaml();
        Warm.measure(() -> {
            String text = yaml.dump(tree);
            List<?> copy = yaml.load(text);
            return (long) text.length() + copy.hashCode();
        });
    }

    private static Map<String, Object> tree(Data.Order order) {
        var items = order.items().stream()
                .map(item -> new TreeMap<>(Map.of("product", item.product(), "quantity", item.quantity(), "price", item.price())));
        return new TreeMap<>(Map.of("id", order.id(), "paid", order.paid(), "note", order.note(), "items", items.toList()));
    }
}
