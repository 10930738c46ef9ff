import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;

/** What core reflection tells about classes and members, and what it does with them. */
public class ReflectiveMembers {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        String text() default "none";
        long big() default 1L << 40;
        double ratio() default 0.5;
        float share() default 1.5f;
        int[] numbers() default {};
        Class<?> type() default Object.class;
        Thread.State state() default Thread.State.NEW;
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Use { int value(); }

    sealed interface Shape permits Circle, Square {}
    record Circle(@Tag(text = "r") @Use(4) double radius, List<String> labels) implements Shape {}
    enum Square implements Shape { UNIT }

    @Tag(text = "größe", numbers = {1, 2}, type = String[].class, state = Thread.State.BLOCKED)
    static class Sample<T extends Comparable<T>> extends @Use(1) ArrayList<T> implements Cloneable {
        @Tag protected static volatile long counter = 5;
        private final @Use(2) Map<String, T> index = Map.of();
        public Sample() {}
        Sample(@Tag int size, String... rest) throws java.io.IOException {}
        public @Use(3) long widen(long value) { return value + 1; }
        private static void fail() { throw new IllegalStateException("inside"); }
        class Inner {}
    }

    static void attempt(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (Throwable e) {
            System.out.println(e + (e.getCause() == null ? "" : " <- " + e.getCause()));
        }
    }

    static void sorted(Object[] items) {
        System.out.println(items == null ? null : Arrays.stream(items).map(String::valueOf).sorted().toList());
    }

    public static void main(String[] args) throws Exception {
        class Local {}
        Runnable lambda = () -> {};
        for (Class<?> c : List.of(Sample.class, Sample.Inner.class, Local.class, new Object() {}.getClass(), Shape.class,
                Circle.class, Square.class, Tag.class, int.class, void.class, int[][].class, Sample.Inner[].class)) {
            System.out.println(c.toGenericString() + " " + c.getSimpleName() + " " + c.getModifiers() + " " + c.accessFlags());
            System.out.println(" " + c.getGenericSuperclass() + " " + Arrays.toString(c.getInterfaces()) + " " + c.getModule().getName());
            System.out.println(" " + c.getDeclaringClass() + " " + c.getEnclosingMethod() + " " + c.getNestHost() + " " + c.isRecord());
            sorted(c.getDeclaredFields());
            sorted(c.getDeclaredMethods());
            sorted(c.getDeclaredConstructors());
            sorted(c.getDeclaredClasses());
            sorted(c.getPermittedSubclasses());
        }
        sorted(Sample.class.getNestMembers());
        System.out.println(lambda.getClass().isHidden() + " " + lambda.getClass().getNestHost());

        Tag tag = Sample.class.getAnnotation(Tag.class);
        System.out.println(List.of(tag.text().length(), tag.big(), tag.ratio(), tag.share(), tag.numbers()[1], tag.type(), tag.state()));
        System.out.println(Sample.class.getAnnotatedSuperclass());
        System.out.println(Sample.class.getDeclaredField("index").getAnnotatedType());
        System.out.println(Sample.class.getDeclaredField("counter").getAnnotation(Tag.class).text());
        Method widen = Sample.class.getMethod("widen", long.class);
        System.out.println(widen.getAnnotatedReturnType());
        Constructor<?> varargs = Sample.class.getDeclaredConstructor(int.class, String[].class);
        System.out.println(varargs.isVarArgs() + " " + varargs.getParameterAnnotations()[0].length);
        System.out.println(Arrays.toString(Circle.class.getDeclaredConstructors()[0].getParameters()));
        for (RecordComponent part : Circle.class.getRecordComponents()) {
            System.out.println(part + " " + part.getAnnotatedType() + " " + part.getAccessor() + " " + part.getAnnotations().length);
        }

        Object sample = Sample.class.getConstructor().newInstance();
        attempt(() -> widen.invoke(sample, 'a'));
        attempt(() -> widen.invoke(sample, 1.0));
        attempt(() -> widen.invoke(sample));
        attempt(() -> Sample.class.getDeclaredMethod("fail").invoke(null));
        attempt(() -> Sample.class.getDeclaredField("counter").get(null));
        attempt(() -> {
            Field radius = Circle.class.getDeclaredField("radius");
            radius.setAccessible(true);
            radius.set(new Circle(1, null), 2.0);
            return "changed";
        });
        attempt(() -> String.class.getDeclaredField("value").get(""));
        for (String name : List.of("[[I", "[Ljava.lang.String;", "java/lang/String", "int", "[V", "[Lno.Such;", "no.Such", "", "[")) {
            attempt(() -> Class.forName(name));
        }
        attempt(() -> Class.class.getMethod("forName", String.class).invoke(null, "ReflectiveMembers$Shape"));

        attempt(() -> Array.newInstance(int.class, 2, 3).getClass());
        attempt(() -> Array.newInstance(String[].class, 2, 0, 4).getClass());
        attempt(() -> Array.newInstance(void.class, 1));
        attempt(() -> Array.newInstance(int.class, -1));
        attempt(() -> Array.newInstance(int.class, 0, -2));
        attempt(() -> Array.getLength("text"));
        attempt(() -> Array.getDouble(new char[] {'a'}, 0));
        attempt(() -> Array.getChar(new byte[1], 0));
        attempt(() -> Array.getInt(new Integer[] {1}, 0));
        attempt(() -> Array.get(new float[] {2.5f}, 0));
        attempt(() -> Array.get(new int[1], 1));
        attempt(() -> { long[] a = {0}; Array.set(a, 0, (byte) -3); return a[0]; });
        attempt(() -> { Array.set(new int[1], 0, 1L); return "stored"; });
        attempt(() -> { Array.set(new int[1], 0, null); return "stored"; });
        attempt(() -> { Array.set(new String[1], 0, 1); return "stored"; });
    }
}
