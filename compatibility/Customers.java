import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** The clients of {@code shop.Shop}, always run by {@code java}. Takes its port, its process id and the seconds to soak it. */
final class Customers {
    private static final int CONNECTIONS = 100;
    /** How much the server may grow in the second half of a soak, when its heap and code should have settled. */
    private static final double GROWTH_LIMIT = 1.1;
    private static final String PRODUCT = "{\"name\":\"thé\",\"cents\":%d,\"since\":\"2020-02-29\"}";

    private final String port;

    private Customers(String port) {
        this.port = port;
    }

    public static void main(String[] arguments) throws Exception {
        var customers = new Customers(arguments[0]);
        try (var client = connect()) {
            System.out.println(customers.send(client, "GET", "1", ""));
            System.out.println(customers.send(client, "PUT", "1", PRODUCT.formatted(450)));
            System.out.println(customers.send(client, "GET", "1", ""));
            System.out.println(customers.send(client, "GET", "one", ""));
            System.out.println(customers.send(client, "PUT", "2", "{"));
            System.out.println(customers.send(client, "DELETE", "1", ""));
        }
        var soak = Duration.ofSeconds(Long.parseLong(arguments[2]));
        if (soak.isPositive()) {
            customers.soak(arguments[1], soak);
        }
    }

    private static HttpClient connect() {
        return HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).proxy(HttpClient.Builder.NO_PROXY).build();
    }

    private String send(HttpClient client, String method, String id, String body) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/products/" + id))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .header("Content-Type", "application/json")
                .timeout(Duration.ofMinutes(2))
                .build();
        var response = client.send(request, HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body().replaceFirst("\"timestamp\":\"[^\"]*\",", "");
    }

    private void soak(String process, Duration duration) throws Exception {
        var end = Instant.now().plus(duration);
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var customers = IntStream.range(0, CONNECTIONS).mapToObj(id -> threads.submit(() -> shop(id, end))).toList();
            Thread.sleep(duration.dividedBy(2));
            long halfway = peakKilobytes(process);
            long requests = 0;
            for (var customer : customers) {
                requests += customer.get();
            }
            long last = peakKilobytes(process);
            System.err.printf("soak: %d requests; peak memory %d kB halfway, %d kB at the end%n", requests, halfway, last);
            if (last > halfway * GROWTH_LIMIT) {
                throw new AssertionError("the server's memory kept growing");
            }
        }
    }

    /** Sends requests over a connection of its own until {@code end}, and returns their number. */
    private int shop(int id, Instant end) throws IOException, InterruptedException {
        int requests = 0;
        try (var client = connect()) {
            for (; Instant.now().isBefore(end); requests++) {
                var product = PRODUCT.formatted(requests);
                var answer = send(client, "PUT", Integer.toString(id), product);
                if (!answer.equals("200 " + product)) {
                    throw new IOException("wrong answer: " + answer);
                }
                Thread.sleep(500);
            }
        }
        return requests;
    }

    private static long peakKilobytes(String process) throws IOException {
        var lines = Files.readAllLines(Path.of("/proc", process, "status"));
        var peak = lines.stream().filter(line -> line.startsWith("VmHWM:")).findFirst().orElseThrow();
        return Long.parseLong(peak.replaceAll("\\D", ""));
    }
}
