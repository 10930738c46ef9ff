// stress: collect
// status: 1

/** An exception that leaves an instance main method is reported, other threads finish, and the status is 1. */
public class UncaughtException {
    void main() {
        System.setErr(System.out);
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread.ofPlatform().start(() -> {
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("worker");
        });
        try {
            fail();
        } catch (ArithmeticException e) {
            throw new IllegalStateException("wrapped", e);
        }
    }

    int fail() {
        return 1 / (hashCode() & 0);
    }
}
