import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Jackson writes orders as JSON, and reads them as objects and as a tree. */
final class WarmJackson {
    static final class Line {
        private String product;
        private double weight;
        public int quantity;

        public String getProduct() { return product; }
        public void setProduct(String product) { this.product = product; }
        public double getWeight() { return weight; }
        public void setWeight(double weight) { this.weight = weight; }
    }

    record Order(long id, String customer, Orders.Status status, BigDecimal total, Orders.Payment payment, List<Line> lines, Map<String, String> tags) {}

    public static void main(String[] arguments) throws Exception {
        List<Order> orders = orders();
        var mapper = new ObjectMapper();
        Warm.measure(() -> {
            byte[] json = mapper.writeValueAsBytes(orders);
            List<Order> copy = mapper.readValue(json, new TypeReference<>() {});
            String pretty = mapper.readTree(json).toPrettyString();
            return (long) Arrays.hashCode(json) + mapper.writeValueAsString(copy).hashCode() + pretty.hashCode();
        });
    }

    private static List<Order> orders() {
        var random = new Random(1);
        var orders = new ArrayList<Order>();
        for (int id = 0; id < 500; id++) {
            var lines = new ArrayList<Line>();
            for (int count = random.nextInt(1, 6); count > 0; count--) {
                var line = new Line();
                line.setProduct("product \"" + random.nextInt(1000) + "\"");
                line.setWeight(random.nextInt(10_000) / 100.0);
                line.quantity = random.nextInt(20);
                lines.add(line);
            }
            Orders.Payment payment = random.nextBoolean() ? new Orders.Card("4242") : new Orders.Invoice(random.nextInt(90));
            String customer = List.of("Zoë", "Łukasz", "Ada", "Grace").get(id % 4) + " " + id;
            var total = BigDecimal.valueOf(random.nextInt(100_000), 2);
            orders.add(new Order(random.nextLong(), customer, Orders.Status.values()[id % 2], total, payment, lines, Map.of("source", "web")));
        }
        return orders;
    }
}
