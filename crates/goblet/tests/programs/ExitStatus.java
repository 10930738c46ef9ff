// stress: collect
// status: 42

/** System.exit on another thread runs the shutdown hooks, skips finally blocks and ends threads that are busy. */
public class ExitStatus {
    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        try {
            Thread.ofPlatform().start(() -> System.exit(256 + 42));
            while (true) {}
        } finally {
            System.out.println("finally");
        }
    }
}
