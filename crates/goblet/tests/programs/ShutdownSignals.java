// status: 143

import java.util.concurrent.*;
import sun.misc.Signal;

/** A program's own signal handler, and shutdown hooks that run on SIGTERM. */
public class ShutdownSignals {
    public static void main(String[] args) throws Exception {
        BlockingQueue<Signal> caught = new LinkedBlockingQueue<>();
        Signal user = new Signal("USR1");
        System.out.println(Signal.handle(user, caught::add));
        Signal.raise(user);
        System.out.println(caught.take());
        for (String name : new String[] {"KILL", "SEGV", "QUIT", "NONE"}) {
            try {
                Signal.handle(new Signal(name), caught::add);
            } catch (IllegalArgumentException e) {
                System.out.println(e.getMessage());
            }
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Signal.raise(new Signal("TERM"));
        Thread.sleep(Long.MAX_VALUE);
    }
}
