import java.lang.foreign.*;
import java.lang.invoke.*;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import java.util.*;

/** What the VM owes a library beyond the results of its functions, with the library in `duties.c`. */
public class Duties {
    interface Constants {
        int ANSWER = 42;
    }

    static class Base extends RuntimeException {
        int shared = 7;

        Base(String message) { super(message); }
    }

    static class Derived extends Base implements Constants {
        static int shared = 8;

        Derived() { super("its own"); }
    }

    static native int recurse();
    static native void onThread(Runnable task, int stackSize);
    static native void enter(Object lock);
    static native void exit(Object lock);
    static native void atThreadEnd(Runnable task);
    static native void flushing(Runnable task, boolean[] stillFlushes);
    static native long environment();
    static native void throwNew(Class<?> type, String message, int[] status);
    static native int fields(Derived object);
    static native long readInPieces(String text);
    static native void churnLocals(int rounds);
    static native boolean dropsOuterLocal();
    static native void holdCritical(byte[] array);

    static volatile double smallest = Double.MIN_NORMAL;
    static MethodHandle downcall;

    static void overflow(Runnable task) {
        try {
            task.run();
        } catch (StackOverflowError e) {
            System.out.println("overflowed");
        }
    }

    static int depth() { return depth() + 1; }

    static int length(int[] array) { return array.length; }

    static int upcall() {
        try {
            return (int) downcall.invokeExact();
        } catch (StackOverflowError e) {
            return 5;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static long residentMegabytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) >> 8;
    }

    static void holdAcrossReturn(Object outer, Object lock) {
        synchronized (outer) { enter(lock); }
        var id = new long[] {Thread.currentThread().threadId()};
        synchronized (outer) {
            for (var held : ManagementFactory.getThreadMXBean().getThreadInfo(id, true, false)[0].getLockedMonitors()) {
                System.out.println(held.getClassName() + " " + (held.getLockedStackFrame() == null ? "by JNI" : held.getLockedStackFrame().getMethodName()));
            }
            exit(lock);
        }
        synchronized (lock) { enter(lock); }
        System.out.println("held " + Thread.holdsLock(lock));
        synchronized (lock) { exit(lock); }
        System.out.println("held " + Thread.holdsLock(lock) + " " + Thread.holdsLock(outer));
    }

    /** C holds a new array until this thread has written to it, which it does only after collections of each kind. */
    static void collectBesideCritical() throws Exception {
        byte[] flags = new byte[3];
        Thread holder = Thread.ofPlatform().start(() -> holdCritical(flags));
        var element = MethodHandles.arrayElementVarHandle(byte[].class);
        while ((byte) element.getVolatile(flags, 0) == 0) Thread.sleep(1);
        var recent = new byte[8][];
        for (int round = 0; round < 2000; round++) recent[round % recent.length] = new byte[50_000];
        System.gc();
        element.setVolatile(flags, 1, (byte) 1);
        holder.join();
        System.out.println("a critical array stays in place: " + Arrays.toString(flags));
    }

    public static void main(String[] args) throws Throwable {
        System.load(Path.of(args[0], "libduties.so").toString());
        System.out.println("after a library that flushes to zero: " + smallest / 4);
        var stillFlushes = new boolean[1];
        flushing(() -> System.out.println("in a call from C: " + smallest / 4), stillFlushes);
        System.out.println("C has its modes back: " + stillFlushes[0]);

        overflow(Duties::recurse);
        onThread(() -> overflow(Duties::depth), 160 << 10);
        onThread(() -> overflow(Duties::recurse), 4 << 20);
        onThread(() -> {
            try {
                for (int round = 0; ; round++) length(round < 100_000 ? new int[1] : null);
            } catch (NullPointerException e) {
                System.out.println("null with all signals blocked");
            }
        }, 1 << 20);

        Object lock = new StringBuilder();
        onThread(() -> { enter(lock); enter(lock); }, 1 << 20);
        synchronized (lock) { System.out.println("a detached thread has let go"); }
        holdAcrossReturn(new Object(), lock);
        Thread.ofVirtual().start(() -> {
            synchronized (args) { enter(lock); }
            Thread.yield();
            exit(lock);
        }).join();
        synchronized (lock) { System.out.println("a virtual thread has let go"); }
        atThreadEnd(() -> System.out.println("last words"));

        long own = environment();
        onThread(() -> System.out.println("another environment: " + (environment() != own)), 1 << 20);
        System.out.println("the same environment: " + (environment() == own));

        for (Class<?> type : List.of(Base.class, Derived.class)) {
            for (String message : new String[] {"given", null}) {
                int[] status = {1};
                try {
                    throwNew(type, message, status);
                } catch (Throwable e) {
                    System.out.println(e + " " + status[0]);
                }
            }
        }
        System.out.println(fields(new Derived()));
        System.out.println(readInPieces("xy".repeat(2_000_000)) + " " + readInPieces("x\u20ac".repeat(64)));
        collectBesideCritical();
        churnLocals(10_000);
        // A leak shows in every round, and what the VM's own threads take meanwhile only in some.
        boolean staysFlat = false;
        for (int round = 0; round < 3 && !staysFlat; round++) {
            long before = residentMegabytes();
            churnLocals(1_000_000);
            staysFlat = residentMegabytes() - before < 4;
        }
        System.out.println("local references are used again: " + staysFlat + " " + dropsOuterLocal());

        // On java, the stack may overflow on the way into an upcall, which ends the process.
        if (args.length > 1) {
            var function = FunctionDescriptor.of(ValueLayout.JAVA_INT);
            var target = MethodHandles.lookup().findStatic(Duties.class, "upcall", MethodType.methodType(int.class));
            downcall = Linker.nativeLinker().downcallHandle(Linker.nativeLinker().upcallStub(target, function, Arena.global()), function);
            if (upcall() != 5) throw new AssertionError();
        }
    }
}
