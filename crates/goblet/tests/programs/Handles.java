// stress: few-registers

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.lang.invoke.WrongMethodTypeException;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** Method handles of each kind, their combinators, call sites and variable handles. */
public class Handles {
    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    static final MethodHandle SCALE;
    static String label = "label";
    private long count;
    byte small;
    double real;

    static {
        try {
            SCALE = LOOKUP.findStatic(Handles.class, "scale", methodType(double.class, int.class, double.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static double scale(int factor, double value) {
        if (factor < 0) throw new IllegalArgumentException("negative");
        return factor * value;
    }

    static void methodHandles() throws Throwable {
        double sum = 0;
        // Enough calls for the JDK to specialize the handle's form.
        for (int i = 0; i < 300; i++) sum += (double) SCALE.invokeExact(i, 0.5);
        System.out.println(sum + " " + SCALE.invoke((Object) 2, 3f) + " " + SCALE);
        Object made = LOOKUP.findConstructor(StringBuilder.class, methodType(void.class, String.class)).invoke("made");
        System.out.println(LOOKUP.findVirtual(Object.class, "toString", methodType(String.class)).invoke(made));
        System.out.println(LOOKUP.findVirtual(CharSequence.class, "length", methodType(int.class)).bindTo(made).invoke());
        System.out.println(LOOKUP.findStatic(Arrays.class, "asList", methodType(List.class, Object[].class)).invoke(1, "two", 3.0));
        var object = new Handles();
        LOOKUP.findSetter(Handles.class, "count", long.class).invoke(object, 7);
        System.out.println(object.count + " " + LOOKUP.findStaticGetter(Handles.class, "label", String.class).invoke());

        MethodHandle swapped = MethodHandles.permuteArguments(SCALE, methodType(double.class, double.class, int.class), 1, 0);
        MethodHandle fallback = MethodHandles.dropArguments(MethodHandles.constant(double.class, -1.0), 0, IllegalArgumentException.class);
        MethodHandle safe = MethodHandles.catchException(swapped, IllegalArgumentException.class, fallback);
        System.out.println(safe.invoke(1.5, 2) + " " + safe.invoke(1.5, -2) + " " + safe.asSpreader(Object[].class, 2).invoke(new Object[] {2.0, 4}));
        MethodHandle isEmpty = LOOKUP.findVirtual(String.class, "isEmpty", methodType(boolean.class));
        MethodHandle concat = LOOKUP.findVirtual(String.class, "concat", methodType(String.class, String.class));
        MethodHandle guarded = MethodHandles.guardWithTest(isEmpty, MethodHandles.identity(String.class), MethodHandles.insertArguments(concat, 1, "!"));
        System.out.println("[" + guarded.invoke("") + "] " + guarded.invoke("text"));
        MethodHandle add = LOOKUP.findStatic(Integer.class, "sum", methodType(int.class, int.class, int.class));
        System.out.println(MethodHandles.countedLoop(MethodHandles.constant(int.class, 10), null, add).invoke());

        var site = new MutableCallSite(MethodHandles.constant(String.class, "before"));
        MethodHandle invoker = site.dynamicInvoker();
        System.out.println((String) invoker.invokeExact());
        site.setTarget(MethodHandles.constant(String.class, "after"));
        System.out.println((String) invoker.invokeExact());
        try {
            SCALE.invokeExact(1, 2);
        } catch (WrongMethodTypeException e) {
            System.out.println(e.getMessage());
        }
        try {
            swapped.invoke(1, -1);
        } catch (IllegalArgumentException e) {
            System.out.println(Arrays.toString(e.getStackTrace()));
        }
        try {
            LOOKUP.findVirtual(String.class, "missing", methodType(void.class));
        } catch (NoSuchMethodException e) {
            System.out.println(e.getMessage());
        }
    }

    static void variableHandles() throws Throwable {
        var object = new Handles();
        VarHandle count = LOOKUP.findVarHandle(Handles.class, "count", long.class);
        VarHandle small = LOOKUP.findVarHandle(Handles.class, "small", byte.class);
        VarHandle real = LOOKUP.findVarHandle(Handles.class, "real", double.class);
        VarHandle name = LOOKUP.findStaticVarHandle(Handles.class, "label", String.class);
        System.out.println(count.compareAndSet(object, 0L, 1L << 35) + " " + count.compareAndSet(object, 0L, 2L) + " "
                + count.getAndAdd(object, 5L) + " " + count.getAndBitwiseXor(object, 1L) + " " + count.getAcquire(object));
        System.out.println(small.getAndAdd(object, (byte) -3) + " " + small.compareAndExchange(object, (byte) -3, (byte) 9) + " " + object.small);
        System.out.println(real.getAndSet(object, -0.0) + " " + real.compareAndSet(object, 0.0, 1.0) + " " + name.getAndSet("new") + " " + label);
        VarHandle element = MethodHandles.arrayElementVarHandle(Object[].class);
        Object[] strings = new String[2];
        element.setRelease(strings, 1, "one");
        try {
            element.setVolatile(strings, 0, 0);
        } catch (ArrayStoreException e) {
            System.out.println("refused, leaving " + Arrays.toString(strings));
        }
        byte[] bytes = new byte[11];
        MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN).set(bytes, 3, 0x0102030405060788L);
        VarHandle.fullFence();
        System.out.println(Arrays.toString(bytes) + MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.LITTLE_ENDIAN).get(bytes, 9));
    }

    public static void main(String[] args) throws Throwable {
        methodHandles();
        variableHandles();
    }
}
