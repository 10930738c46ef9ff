package goblet.nativeimage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.oracle.svm.core.annotate.RecomputeFieldValue;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import org.graalvm.nativeimage.hosted.FieldValueTransformer;

/** Turns the substitutions' {@code @RecomputeFieldValue} and {@code @InjectAccessors} into field value transformers. */
public final class RecomputedFields {
    /** A resource with a line for each field: the annotated class and field, then the target's class and field. */
    public static final String LIST = "META-INF/goblet/recomputed-fields";

    private RecomputedFields() {}

    static void register() {
        try (var list = ClassLoader.getSystemResourceAsStream(LIST)) {
            for (String line : list == null ? new String[0] : new String(list.readAllBytes(), UTF_8).split("\n")) {
                String[] words = line.split(" ");
                Field target = field(words[2], words[3]);
                Field alias = field(words[0], words[1]);
                // GraalVM initializes the JDK in the build. An initializer that ran later would undo the change.
                if (Modifier.isStatic(target.getModifiers()) && target.getDeclaringClass().getModule().isNamed()
                        && alias.isAnnotationPresent(RecomputeFieldValue.class)) {
                    Class.forName(words[2]);
                }
                ImageHeap.addTransformer(target, transformer(alias, target.getType()));
                Requests.add("recompute", target);
            }
        } catch (Throwable thrown) {
            throw BuildError.of("cannot recompute a field", thrown, "correct its @RecomputeFieldValue");
        }
    }

    private static Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name, false, ClassLoader.getSystemClassLoader());
    }

    private static Field field(String holder, String name) throws ReflectiveOperationException {
        return load(holder).getDeclaredField(name);
    }

    /** Offsets and the like need nothing, since objects have the same layout in the build and in the executable. */
    public static boolean changesValue(RecomputeFieldValue.Kind kind) {
        return switch (kind) {
            case Reset, NewInstance, NewInstanceWhenNotNull, FromAlias, Custom -> true;
            default -> false;
        };
    }

    private static FieldValueTransformer transformer(Field alias, Class<?> type) throws Throwable {
        RecomputeFieldValue how = alias.getAnnotation(RecomputeFieldValue.class);
        // A field with accessors is never read in the executable.
        if (how == null || how.kind() == RecomputeFieldValue.Kind.Reset) {
            Object zero = Array.get(Array.newInstance(type, 1), 0);
            return (_, _) -> zero;
        }
        Class<?> named = how.declClassName().isEmpty() ? how.declClass() : load(how.declClassName());
        return switch (how.kind()) {
            case NewInstance -> (_, _) -> instantiate(named);
            case NewInstanceWhenNotNull -> (_, value) -> value == null ? null : instantiate(named);
            case FromAlias -> {
                Object value = Host.trusted.unreflectGetter(alias).invoke();
                yield (_, _) -> value;
            }
            default -> (FieldValueTransformer) Host.instantiate(named);
        };
    }

    private static Object instantiate(Class<?> type) {
        try {
            return Host.instantiate(type);
        } catch (Throwable thrown) {
            throw new IllegalStateException("cannot make a " + type.getName(), thrown);
        }
    }
}
