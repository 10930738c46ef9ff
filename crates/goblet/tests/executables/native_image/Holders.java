import java.security.SecureRandom;
import java.util.List;

/** Each nested class makes a build fail that initializes it. */
public class Holders {
    record Box(Object contents) {}

    static class Threads {
        static final Box BOX = new Box(new Thread[] {Thread.ofPlatform().start(() -> {})});
    }

    static class Secrets {
        static final Box BOX = new Box(new SecureRandom());
    }

    static class Late {
        static final long STARTED = System.nanoTime();
    }

    static class Early {
        static final Box BOX = new Box(new Late());
    }

    static class Waiter {
        static {
            try {
                Thread.ofPlatform().start(() -> {}).join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    public static void main(String[] arguments) {
        System.out.println(List.of(Threads.BOX, Secrets.BOX, Early.BOX));
    }
}
