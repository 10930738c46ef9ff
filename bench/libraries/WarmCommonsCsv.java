import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVPrinter;

/** Commons CSV prints a table and parses it. */
final class WarmCommonsCsv {
    public static void main(String[] arguments) throws Exception {
        var orders = Data.orders(1000);
        var writing = CSVFormat.DEFAULT.builder().setHeader("id", "customer", "city", "paid", "note").get();
        var reading = CSVFormat.DEFAULT.builder().setHeader().setSkipHeaderRecord(true).get();
        Warm.measure(() -> {
            var text = new StringBuilder();
            try (var printer = new CSVPrinter(text, writing)) {
                for (var order : orders) printer.printRecord(order.id(), order.customer(), order.city(), order.paid(), order.note());
            }
            long sum = 0;
            try (var parser = CSVParser.parse(text.toString(), reading)) {
                for (var row : parser) sum += Long.parseLong(row.get("id")) + row.get("note").length();
            }
            return sum;
        });
    }
}
