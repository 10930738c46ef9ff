import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.springframework.boot.SpringApplication;

/** A Spring Boot server answers a client in the same process. */
final class WarmSpring {
    public static void main(String[] arguments) throws Exception {
        String[] settings = {
            "--server.address=127.0.0.1", "--server.port=0", "--logging.level.root=off", "--spring.main.banner-mode=off",
        };
        try (var server = SpringApplication.run(shop.Shop.class, settings)) {
            String products = "http://127.0.0.1:" + server.getEnvironment().getProperty("local.server.port") + "/products/";
            Warm.measure(() -> {
                long sum = 0;
                for (int id = 0; id < 50; id++) {
                    String product = "{\"name\": \"product " + id + "\", \"cents\": " + id * 99 + ", \"since\": \"2020-02-29\"}";
                    sum = sum * 31 + request(products + id, product) + request(products + id, null) + request(products + id / 2, null);
                }
                return sum;
            });
        }
    }

    /** A PUT if there is a body, and a GET otherwise. */
    private static int request(String address, String body) throws IOException {
        var connection = (HttpURLConnection) URI.create(address).toURL().openConnection(Proxy.NO_PROXY);
        connection.setRequestProperty("Accept", "application/json");
        if (body != null) {
            connection.setRequestMethod("PUT");
            connection.setRequestProperty("Content-Type", "application/json");
            connection.setDoOutput(true);
            connection.getOutputStream().write(body.getBytes(StandardCharsets.UTF_8));
        }
        try (var response = connection.getInputStream()) {
            return Arrays.hashCode(response.readAllBytes());
        }
    }
}
