// stress: cycles
import java.io.InputStream;
import java.lang.invoke.*;
import java.lang.ref.*;
import java.lang.reflect.Proxy;
import java.util.*;
import java.util.function.*;

/** A loader and its classes go when nothing reaches them, and stay while an instance, a frame or another loader does. */
public class ClassUnloading {
    public static class Plugin implements IntUnaryOperator {
        static final int[] state = {40};
        static final Plugin[] all = {new Plugin()};

        public int applyAsInt(int value) {
            IntSupplier lambda = () -> ("" + value).length();
            return state[0] + lambda.getAsInt();
        }

        public static int outlive(Runnable collect) {
            collect.run();
            return state[0];
        }
    }

    public static class Plain implements IntUnaryOperator {
        static final int[] state = {1};
        public int applyAsInt(int value) { return value + state[0]; }
    }

    static class Loader extends ClassLoader {
        Class<?> copy(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static byte[] bytesOf(Class<?> c) throws Exception {
        try (InputStream in = c.getResourceAsStream(c.getName() + ".class")) { return in.readAllBytes(); }
    }

    static IntUnaryOperator instance(Class<?> c) throws Exception { return (IntUnaryOperator) c.getConstructor().newInstance(); }

    static boolean goes(Reference<?> reference) {
        for (int attempt = 0; attempt < 200 && !reference.refersTo(null); attempt++) {
            System.gc();
            java.util.concurrent.locks.LockSupport.parkNanos(attempt * 1_000_000L);
        }
        return reference.refersTo(null);
    }

    static Object held;

    static Reference<?> keptByInstance(byte[] bytes) throws Exception {
        held = instance(new Loader().copy(bytes));
        return new WeakReference<>(held.getClass().getClassLoader());
    }

    static Reference<?> keptByArray(byte[] bytes) {
        held = java.lang.reflect.Array.newInstance(new Loader().copy(bytes), 0);
        return new WeakReference<>(held.getClass().getClassLoader());
    }

    static Reference<?> keptByDelegation(byte[] bytes) throws Exception {
        Class<?>[] lent = {new Loader().copy(bytes)};
        ClassLoader borrower = new ClassLoader(null) {
            @Override protected Class<?> findClass(String name) { return lent[0]; }
        };
        Reference<?> lender = new WeakReference<>(Class.forName(lent[0].getName(), false, borrower).getClassLoader());
        lent[0] = null;
        held = borrower;
        return lender;
    }

    static Reference<?> keptByHiddenInstance(byte[] bytes) throws Exception {
        held = instance(MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass());
        return new WeakReference<>(held.getClass());
    }

    static void check(Reference<?> reference) {
        System.gc();
        boolean stayed = !reference.refersTo(null);
        held = null;
        System.out.println(stayed + " " + goes(reference));
    }

    public static void main(String[] args) throws Throwable {
        byte[] plain = bytesOf(Plain.class), plugin = bytesOf(Plugin.class);
        check(keptByInstance(plain));
        check(keptByArray(plain));
        check(keptByDelegation(plain));
        check(keptByHiddenInstance(plain));
        Runnable collect = System::gc;
        System.out.println(new Loader().copy(plugin).getMethod("outlive", Runnable.class).invoke(null, collect));

        // Later classes take the place of the unloaded ones, while the survivors and the modules' tables stay usable.
        List<IntUnaryOperator> survivors = new ArrayList<>();
        long sum = 0;
        for (int round = 0; round < 600; round++) {
            Loader loader = new Loader();
            IntUnaryOperator operator = instance(loader.copy(round % 20 == 0 ? plugin : plain));
            if (round % 25 == 0) {
                Class<?>[] interfaces = {IntUnaryOperator.class};
                operator = (IntUnaryOperator) Proxy.newProxyInstance(loader, interfaces, (proxy, method, values) -> 7);
            }
            for (int call = 0; call < 50; call++) sum += operator.applyAsInt(call);
            if (round % 70 == 0) survivors.add(operator);
            if (round % 100 == 0) System.gc();
        }
        System.out.println(sum + " " + survivors.stream().map(operator -> operator.applyAsInt(5)).toList());
    }
}
