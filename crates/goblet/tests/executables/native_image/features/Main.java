import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.graalvm.nativeimage.ImageInfo;
import org.graalvm.nativeimage.ImageSingletons;

/** Shows what {@link Setup} did to it. */
public class Main {
    record Greeting(String text) {}

    record Placeholder(String key) {}

    /** Initialized at build time. */
    static class Tables {
        static final int[] PRIMES = IntStream.range(2, 20).filter(Tables::isPrime).toArray();
        static final String WHEN = ImageInfo.inImageBuildtimeCode() ? "build" : "run";
        static final String SEEN = System.getProperty("colour") + " " + System.getenv("CASE_TOKEN") + " " + Clock.WHEN;
        static final List<Object> ITEMS = new ArrayList<>(List.of(new Placeholder("host"), "kept"));
        static final Cache CACHE = new Cache();
        static final ByteBuffer EMPTY = ByteBuffer.allocateDirect(0);
        static final Object NEVER_READ = new java.security.SecureRandom();
        static int version = 1;

        static boolean isPrime(int n) {
            return IntStream.range(2, n).noneMatch(divisor -> n % divisor == 0);
        }
    }

    static class Cache {
        Thread worker = new Thread(() -> {});

        {
            worker.start();
        }
    }

    /** The build uses it, but nothing asks for that. */
    static class Clock {
        static final String WHEN = System.getProperty("org.graalvm.nativeimage.imagecode");
        static int uses;
    }

    interface Shape {
        int corners();
    }

    static class Square implements Shape {
        @Override
        public int corners() {
            return 4;
        }
    }

    /** Only a handler's registration reaches it. */
    static class Triangle implements Shape {
        @Override
        public int corners() {
            return 3;
        }
    }

    static class Unused implements Shape {
        @Override
        public int corners() {
            return 0;
        }
    }

    public static void main(String[] arguments) throws IOException {
        Shape shape = new Square();
        System.out.println(ImageSingletons.lookup(Greeting.class).text() + " " + shape.corners());
        System.out.println(Arrays.toString(Tables.PRIMES) + " at " + Tables.WHEN + " time, saw " + Tables.SEEN);
        System.out.println(
                Tables.ITEMS + " " + Tables.version + " " + Tables.CACHE.worker + " " + Tables.EMPTY.capacity());
        System.out.println(Clock.WHEN + " " + Clock.uses + " " + ImageInfo.inImageRuntimeCode());
        System.out.println(
                System.getProperty("colour") + " " + System.getProperty("size") + " " + System.getenv("CASE_TOKEN"));
        System.out.println(new String(Main.class.getResourceAsStream("/made up.txt").readAllBytes()));
        System.out.println(List.of(arguments) + " " + (Runtime.getRuntime().maxMemory() <= 64 << 20));
    }
}
