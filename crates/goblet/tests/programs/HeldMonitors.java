// stress: speculate
import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadMXBean;
import java.util.Set;
import java.util.TreeSet;

/** Each monitor is listed under the frame that entered it, also among locks that the compiler elides. */
public class HeldMonitors {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final Set<String> SEEN = new TreeSet<>();
    static final Shared CONSTANT = new Shared();

    static class Shared {}

    static class Either {
        synchronized void outer(Either other) {
            other.inner();
        }

        synchronized void inner() {
            look("methods");
        }
    }

    static class SharedEither extends Either {}

    /** `java` may or may not list a lock that it has elided, so only the shared ones count. */
    static void look(String scenario) {
        var line = new StringBuilder(scenario).append(':');
        long[] self = {Thread.currentThread().threadId()};
        for (MonitorInfo monitor : THREADS.getThreadInfo(self, true, false)[0].getLockedMonitors()) {
            if (monitor.getClassName().contains("Shared")) {
                line.append(' ').append(monitor.getLockedStackFrame().getMethodName());
            }
        }
        SEEN.add(line.toString());
    }

    static void elides(Shared shared) {
        synchronized (new Object()) {
            holds(shared);
        }
    }

    static void holds(Shared shared) {
        synchronized (shared) {
            elidesAgain();
        }
    }

    static void elidesAgain() {
        synchronized (new Object()) {
            holdsConstant();
        }
    }

    static void holdsConstant() {
        synchronized (CONSTANT) {
            look("blocks");
        }
    }

    static void loops(Shared shared) {
        synchronized (shared) {
            for (int round = 0; round < 100_000; round++) {
                if (round % 1000 == 0) {
                    elidesAgain();
                }
            }
        }
    }

    public static void main(String[] arguments) {
        Shared shared = new Shared();
        Either[] escaped = {new SharedEither()};
        for (int round = 0; round < 200; round++) {
            elides(shared);
            new Either().outer(escaped[0]);
            escaped[0].outer(new Either());
        }
        loops(shared);
        SEEN.forEach(System.out::println);
    }
}
