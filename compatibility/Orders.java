import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/** A picocli tool that binds JSON with Jackson: both find everything by reflection. */
@CommandLine.Command(name = "orders", mixinStandardHelpOptions = true, description = "Sums the orders in a file.")
final class Orders implements Callable<Integer> {
    enum Status { OPEN, PAID }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
    @JsonSubTypes({
        @JsonSubTypes.Type(value = Card.class, name = "card"),
        @JsonSubTypes.Type(value = Invoice.class, name = "invoice"),
    })
    sealed interface Payment {}

    record Card(String lastDigits) implements Payment {}

    record Invoice(int days) implements Payment {}

    record Order(long id, String customer, Status status, BigDecimal total, Payment payment) {}

    record Summary(BigDecimal total, List<Order> orders) {}

    @CommandLine.Option(names = "--status", required = true, description = "One of ${COMPLETION-CANDIDATES}.")
    private Status status;

    @CommandLine.Parameters(description = "A JSON array of orders.")
    private File file;

    @Override
    public Integer call() throws IOException {
        var mapper = new ObjectMapper();
        var all = mapper.readValue(file, new TypeReference<List<Order>>() {});
        var chosen = all.stream().filter(order -> order.status() == status).toList();
        var total = chosen.stream().map(Order::total).reduce(BigDecimal.ZERO, BigDecimal::add);
        System.out.println(mapper.writerWithDefaultPrettyPrinter().writeValueAsString(new Summary(total, chosen)));
        return 0;
    }

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Orders()).execute(arguments));
    }
}
