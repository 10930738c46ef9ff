import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.IntBinaryOperator;

/** Core reflection, annotations, proxies and serialization. */
public class Reflection {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        String value() default "default";
        int[] numbers() default {};
        Thread.State state() default Thread.State.NEW;
    }

    @Tag(numbers = {1, 2})
    static class Box<T extends Comparable<T>> extends ArrayList<T> {
        static int created;
        @Tag("field") private final Map<String, ? super T[]> index = null;
        protected transient long stamp = 5;

        private Box() { created++; }
        @Tag(state = Thread.State.BLOCKED) synchronized double scale(@Tag int factor, double... values) { return factor * values[0]; }
        static void fail() throws IOException { throw new IOException("inside"); }
    }

    sealed interface Closed permits Point {}
    record Point(int x, List<String> names) implements Closed, Serializable {}

    static void sorted(Object[] members) {
        Arrays.stream(members).map(Object::toString).sorted().forEach(System.out::println);
    }

    static void attempt(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (InvocationTargetException e) {
            System.out.println("target threw " + e.getCause());
        } catch (Exception e) {
            System.out.println(e.getClass().getName());
        }
    }

    public static void main(String[] args) throws Exception {
        Class<?> box = Class.forName("Reflection$" + "Box".repeat(1));
        sorted(box.getDeclaredFields());
        sorted(box.getDeclaredMethods());
        sorted(box.getDeclaredConstructors());
        sorted(Reflection.class.getDeclaredClasses());
        class Local {}
        for (Class<?> type : new Class<?>[] {box, Local.class, new Object() {}.getClass(), Tag.class, int.class, long[][].class, Map.Entry[].class}) {
            System.out.println(type.getName() + " | " + type.getSimpleName() + " | " + type.getCanonicalName() + " | " + Modifier.toString(type.getModifiers())
                    + " | " + type.getGenericSuperclass() + " | " + Arrays.toString(type.getInterfaces()) + " | " + type.getEnclosingMethod()
                    + " | " + type.getNestHost() + " | " + type.getModule().getName());
        }
        System.out.println(Arrays.toString(Point.class.getRecordComponents()) + Arrays.toString(Closed.class.getPermittedSubclasses()));
        Field index = box.getDeclaredField("index");
        var scale = box.getDeclaredMethod("scale", int.class, double[].class);
        System.out.println(index.getGenericType() + " " + index.getAnnotation(Tag.class).value() + " " + scale.getAnnotation(Tag.class).state()
                + " " + Arrays.toString(box.getAnnotation(Tag.class).numbers()) + " " + scale.getParameterAnnotations()[0].length);

        Object instance = box.getDeclaredConstructor().newInstance();
        box.getDeclaredField("stamp").setInt(instance, 9);
        attempt(() -> box.getDeclaredField("stamp").get(instance) + " " + box.getDeclaredField("created").get(null));
        attempt(() -> scale.invoke(instance, 'a', new double[] {0.5}));
        attempt(() -> scale.invoke(instance, 1L, null));
        attempt(() -> scale.invoke("wrong receiver", 1, null));
        attempt(() -> box.getDeclaredMethod("fail").invoke(null));
        attempt(() -> box.getMethod("absent"));
        attempt(() -> Class.forName("no.such.Type"));
        attempt(() -> Number.class.getConstructor().newInstance());
        attempt(() -> String.class.getDeclaredField("value").get("text"));
        attempt(() -> String.class.getDeclaredField("value").trySetAccessible());
        Object grid = Array.newInstance(short.class, 2, 3);
        Array.setByte(Array.get(grid, 1), 2, (byte) -7);
        attempt(() -> Arrays.deepToString((Object[]) grid) + Array.getDouble(Array.get(grid, 1), 2));
        attempt(() -> Array.getByte(Array.get(grid, 0), 0));

        Object proxy = Proxy.newProxyInstance(Reflection.class.getClassLoader(), new Class<?>[] {IntBinaryOperator.class, Runnable.class},
                (self, method, arguments) -> switch (method.getName()) {
                    case "applyAsInt" -> (int) arguments[0] * (int) arguments[1];
                    case "toString" -> "a proxy";
                    default -> throw new IOException("undeclared");
                });
        attempt(() -> proxy + " " + ((IntBinaryOperator) proxy).applyAsInt(6, 7) + " " + Proxy.isProxyClass(proxy.getClass()));
        attempt(() -> { ((Runnable) proxy).run(); return null; });

        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) {
            out.writeObject(new Object[] {new Point(1, new ArrayList<>(List.of("a"))), instance, Thread.State.NEW, new int[] {1}});
        }
        try (var in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()))) {
            System.out.println(Arrays.hashCode(bytes.toByteArray()) + " " + Arrays.deepToString((Object[]) in.readObject()) + Box.created);
        }
    }
}
