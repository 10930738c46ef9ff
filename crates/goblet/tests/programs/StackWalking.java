import java.lang.StackWalker.Option;
import java.util.*;
import java.util.concurrent.CountDownLatch;

/** Stack traces and {@code StackWalker}: across batches, through reflection and lambdas, and of other threads. */
public class StackWalking {
    static class Callee {
        static Class<?> caller() { return StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).getCallerClass(); }
    }

    static class Failure extends RuntimeException {
        Failure() { this("made"); }
        Failure(String message) { super(message); }
    }

    static long depth(int left, StackWalker walker) {
        return left == 0 ? walker.walk(frames -> frames.count()) : depth(left - 1, walker);
    }

    static void show() {
        StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE).forEach(frame -> System.out.println(
                frame + " " + frame.getMethodType() + " " + frame.getByteCodeIndex() + " " + frame.getDeclaringClass()));
        System.out.println(StackWalker.getInstance(Option.SHOW_REFLECT_FRAMES).<Object>walk(
                frames -> frames.map(StackWalker.StackFrame::getMethodName).toList()));
        System.out.println(Arrays.toString(new Failure().getStackTrace()));
    }

    public static void main(String[] args) throws Exception {
        System.out.println(Callee.caller());
        for (int frames : new int[] {0, 4, 5, 6, 7, 100}) {
            System.out.println(depth(frames, StackWalker.getInstance()) + " " + depth(frames, StackWalker.getInstance(Option.DROP_METHOD_INFO)));
        }
        Runnable lambda = () -> show();
        lambda.run();
        StackWalking.class.getDeclaredMethod("show").invoke(null);

        CountDownLatch release = new CountDownLatch(1);
        Thread waiter = new Thread(() -> {
            try { release.await(); } catch (InterruptedException e) { throw new AssertionError(e); }
        });
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
        System.out.println(Arrays.toString(waiter.getStackTrace()));
        System.out.println(Thread.getAllStackTraces().get(waiter)[0].getMethodName());
        release.countDown();
        waiter.join();
        System.out.println(waiter.getStackTrace().length);
    }
}
