import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/**
 * Load FOLDER SECONDS: replaces and reads the products of the shop that runs in the folder, at a steady rate. A request
 * is timed from when it was due, so a stall counts for each request that it holds up. After warming up, this prints the
 * 50th, 99th and 99.9th percentile and the maximum in milliseconds, and the server's resident megabytes over time.
 */
public final class Load {
    private static final int CONNECTIONS = 4, PER_SECOND = 1000, PRODUCTS = 25_000, WARM_SECONDS = 60, SAMPLES = 6;
    /** So the products take about 100 MB, and the old generation gains 2 MB of garbage a second. */
    private static final String NAME = "x".repeat(4000);

    private Load() {}

    private static final class Connection {
        private final int port;
        private Socket socket;
        private BufferedReader answers;

        Connection(int port) {
            this.port = port;
        }

        void ask(String method, int product, String body) throws IOException {
            if (socket == null) {
                socket = new Socket(InetAddress.getLoopbackAddress(), port);
                socket.setTcpNoDelay(true);
                answers = new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.ISO_8859_1));
            }
            String request = method + " /products/" + product + " HTTP/1.1\r\nHost: localhost\r\n"
                    + "Content-Type: application/json\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
            socket.getOutputStream().write(request.getBytes(StandardCharsets.ISO_8859_1));
            String status = answers.readLine();
            if (status == null || !status.startsWith("HTTP/1.1 200")) throw new IOException("the shop answered " + status);
            boolean isClosing = false, isChunked = false;
            long length = 0;
            for (String header; !(header = answers.readLine()).isEmpty(); ) {
                isClosing |= header.equals("Connection: close");
                isChunked |= header.equals("Transfer-Encoding: chunked");
                if (header.startsWith("Content-Length: ")) length = Long.parseLong(header.substring(16));
            }
            answers.skip(length);
            while (isChunked) {
                long chunk = Long.parseLong(answers.readLine(), 16);
                answers.skip(chunk + 2);
                isChunked = chunk > 0;
            }
            if (isClosing) {
                socket.close();
                socket = null;
            }
        }

        void put(int product) throws IOException {
            ask("PUT", product, "{\"name\":\"" + NAME + "\",\"cents\":" + product + ",\"since\":\"2020-01-02\"}");
        }

        /** Returns the microseconds of each request. */
        int[] run(long start, int seconds, SplittableRandom random) throws IOException {
            int[] micros = new int[seconds * PER_SECOND / CONNECTIONS];
            for (int index = 0; index < micros.length; index++) {
                long due = start + index * (1_000_000_000L * CONNECTIONS / PER_SECOND);
                while (System.nanoTime() < due) LockSupport.parkNanos(due - System.nanoTime());
                if (random.nextBoolean()) put(random.nextInt(PRODUCTS));
                else ask("GET", random.nextInt(PRODUCTS), "");
                micros[index] = (int) ((System.nanoTime() - due) / 1000);
            }
            return micros;
        }
    }

    private static long residentMegabytes(String pid) throws IOException {
        String line = Files.readAllLines(Path.of("/proc", pid, "status")).stream().filter(it -> it.startsWith("VmRSS")).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) >> 10;
    }

    public static void main(String[] args) throws Exception {
        int port = Integer.parseInt(Files.readString(Path.of(args[0], "application.port"))), seconds = Integer.parseInt(args[1]);
        String pid = Files.readString(Path.of(args[0], "application.pid"));
        var filler = new Connection(port);
        for (int product = 0; product < PRODUCTS; product++) filler.put(product);

        var runs = new ArrayList<Future<int[]>>();
        var resident = new long[SAMPLES];
        try (var threads = Executors.newCachedThreadPool()) {
            long start = System.nanoTime();
            for (int index = 0; index < CONNECTIONS; index++) {
                long own = start + index * 1_000_000_000L / PER_SECOND;
                var random = new SplittableRandom(index);
                runs.add(threads.submit(() -> new Connection(port).run(own, WARM_SECONDS + seconds, random)));
            }
            Thread.sleep(1000L * WARM_SECONDS);
            for (int second = 0; second < seconds; second++) {
                int sample = second * SAMPLES / seconds;
                resident[sample] = Math.max(resident[sample], residentMegabytes(pid));
                Thread.sleep(1000);
            }
        }
        var all = new ArrayList<int[]>();
        for (var run : runs) all.add(run.get());
        int[] sorted = all.stream().flatMapToInt(it -> Arrays.stream(it).skip(WARM_SECONDS * PER_SECOND / CONNECTIONS)).sorted().toArray();
        for (double share : new double[] {0.5, 0.99, 0.999, 1}) System.out.print(sorted[(int) ((sorted.length - 1) * share)] / 1000.0 + " ");
        System.out.println(Arrays.toString(resident).replaceAll("[\\[\\],]", ""));
    }
}
