import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;

/** The clients of {@code shop.Shop}, always run by {@code java}. Takes its port. */
final class Customers {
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
}
