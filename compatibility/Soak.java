import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/**
 * Holds connections to {@code shop.Shop} and checks that its memory is flat. Takes its port, its process id and seconds.
 *
 * <p>Garbage makes any server grow until its next full collection, which can be many minutes away. So memory is compared
 * right after full collections, halfway and at the end. A leak shows there, whether it is in the heap or beside it.
 */
final class Soak {
    private static final int CONNECTIONS = 100;
    private static final Duration PAUSE = Duration.ofMillis(500);
    /** In the second half of ten minutes, this is about 50 bytes for each request. The JIT's last code must fit too. */
    private static final long GROWTH_LIMIT_KILOBYTES = 3 << 10;

    /** In kilobytes. Pages of files do not count as resident, since the kernel takes them back at will. */
    private record Memory(long live, long resident, long peak, long threads) {}

    private final int port;
    private final Path status;

    private Soak(String port, String process) {
        this.port = Integer.parseInt(port);
        this.status = Path.of("/proc", process, "status");
    }

    public static void main(String[] arguments) throws Exception {
        new Soak(arguments[0], arguments[1]).run(Duration.ofSeconds(Long.parseLong(arguments[2])));
    }

    private void run(Duration duration) throws Exception {
        var end = Instant.now().plus(duration);
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            var customers = IntStream.range(0, CONNECTIONS).mapToObj(id -> threads.submit(() -> shop(id, end))).toList();
            Thread.sleep(duration.dividedBy(2));
            var halfway = measure();
            // The connections are still open then, and so still hold their buffers.
            Thread.sleep(Duration.between(Instant.now(), end).minus(PAUSE.multipliedBy(2)));
            var last = measure();
            long requests = 0;
            for (var customer : customers) {
                requests += customer.get();
            }
            System.out.printf("soak: %d requests; halfway %s, at the end %s%n", requests, halfway, last);
            if (Math.max(last.live - halfway.live, last.resident - halfway.resident) > GROWTH_LIMIT_KILOBYTES) {
                throw new AssertionError("the server's memory kept growing");
            }
        }
    }

    /** Sends requests over one connection until {@code end}, and returns their number. */
    private int shop(int id, Instant end) throws IOException, InterruptedException {
        int requests = 0;
        Thread.sleep(PAUSE.multipliedBy(id).dividedBy(CONNECTIONS));
        try (var connection = new Connection(port)) {
            for (; Instant.now().isBefore(end); requests++) {
                var product = "{\"name\":\"tea\",\"cents\":" + requests + ",\"since\":\"2020-02-29\"}";
                var answer = connection.put("/products/" + id, product);
                if (!answer.equals(product)) {
                    throw new IOException("wrong answer: " + answer);
                }
                Thread.sleep(PAUSE);
            }
        }
        return requests;
    }

    private Memory measure() throws IOException {
        try (var connection = new Connection(port)) {
            long live = Long.parseLong(connection.put("/collect", "")) >> 10;
            return new Memory(live, figure("RssAnon:"), figure("VmHWM:"), figure("Threads:"));
        }
    }

    private long figure(String label) throws IOException {
        var found = Files.readAllLines(status).stream().filter(line -> line.startsWith(label)).findFirst();
        return Long.parseLong(found.orElseThrow().replaceAll("\\D", ""));
    }

    /** A plain socket, because an HTTP client would hide a lost connection by opening another. */
    private static final class Connection implements AutoCloseable {
        private final Socket socket;
        private final BufferedReader lines;

        Connection(int port) throws IOException {
            socket = new Socket(InetAddress.getLoopbackAddress(), port);
            socket.setSoTimeout((int) Duration.ofMinutes(2).toMillis());
            lines = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
        }

        /** Returns the body of the answer, which is one line, sent in chunks. */
        String put(String path, String body) throws IOException {
            var head = "PUT " + path + " HTTP/1.1\r\nHost: shop\r\nContent-Type: application/json\r\nContent-Length: ";
            socket.getOutputStream().write((head + body.length() + "\r\n\r\n" + body).getBytes(US_ASCII));
            var outcome = line();
            if (!outcome.startsWith("HTTP/1.1 200")) {
                throw new IOException("a request failed: " + outcome);
            }
            while (!line().isEmpty()) {
                // No header matters.
            }
            var answer = new StringBuilder();
            for (boolean isLast = false; !isLast; answer.append(line())) {
                isLast = line().equals("0");
            }
            return answer.toString();
        }

        private String line() throws IOException {
            var line = lines.readLine();
            if (line == null) {
                throw new IOException("the server closed a connection");
            }
            return line;
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }
}
