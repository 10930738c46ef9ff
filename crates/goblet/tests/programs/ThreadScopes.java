import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/** Scoped values, virtual threads, and a main thread that ends before the others. */
public class ThreadScopes {
    static final ScopedValue<String> USER = ScopedValue.newInstance();

    void main() throws Exception {
        ScopedValue.where(USER, "outer").run(() -> {
            ScopedValue.where(USER, "inner").run(() -> System.out.println(USER.get()));
            System.out.println(USER.get());
        });
        System.out.println(USER.isBound());

        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            System.out.println(executor.submit(() -> {
                Thread.sleep(1);
                return Thread.currentThread().isVirtual() + " " + USER.orElse("unbound");
            }).get());
        }
        LockSupport.parkUntil(System.currentTimeMillis() - 1000);
        LockSupport.parkUntil(System.currentTimeMillis() + 5);

        Thread main = Thread.currentThread();
        System.out.println(main.getName() + " " + main.getThreadGroup().getName() + " " + main.getThreadGroup().getParent().getName());
        new Thread(() -> {
            try { main.join(); } catch (InterruptedException e) { throw new AssertionError(e); }
            System.out.println(main.getState() + " " + main.isAlive());
        }).start();
    }
}
