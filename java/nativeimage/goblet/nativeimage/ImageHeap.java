package goblet.nativeimage;

import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.graalvm.nativeimage.hosted.FieldValueTransformer;

/** The program's say in which objects the executable holds. The builder walks the heap and asks here. */
final class ImageHeap {
    private static final List<Function<Object, Object>> REPLACERS = new ArrayList<>();
    private static final List<Consumer<Object>> HANDLERS = new ArrayList<>();
    private static final Map<Field, List<FieldValueTransformer>> TRANSFORMERS = new HashMap<>();

    /** Each round of the analysis walks the heap again, and an object must get the same answer every time. */
    private static final Map<Object, Object> REPLACEMENTS = new IdentityHashMap<>();

    private ImageHeap() {}

    static void addReplacer(Function<Object, Object> replacer) {
        REPLACERS.add(Objects.requireNonNull(replacer));
    }

    static void addHandler(Consumer<Object> handler) {
        HANDLERS.add(handler);
    }

    static void addTransformer(Field field, FieldValueTransformer transformer) {
        TRANSFORMERS.computeIfAbsent(field, _ -> new ArrayList<>()).add(Objects.requireNonNull(transformer));
    }

    static boolean isWatched() {
        return !REPLACERS.isEmpty() || !HANDLERS.isEmpty();
    }

    static Object replace(Object original) {
        Object replacement = REPLACEMENTS.get(original);
        if (replacement != null) {
            return replacement;
        }
        try {
            replacement = original;
            for (var replacer : REPLACERS) {
                replacement = Objects.requireNonNull(replacer.apply(replacement), "an object replacer returned null");
            }
            if (REPLACEMENTS.putIfAbsent(replacement, replacement) == null) {
                for (var handler : HANDLERS) {
                    handler.accept(replacement);
                }
            }
        } catch (Throwable thrown) {
            String failure = "an object replacer or handler failed on a `" + original.getClass().getName() + "`";
            throw BuildError.of(failure, thrown, "correct the feature that registered it");
        }
        REPLACEMENTS.put(original, replacement);
        return replacement;
    }

    static Object transform(Field field, Object receiver, Object value) {
        Class<?> type = MethodType.methodType(field.getType()).wrap().returnType();
        try {
            for (var transformer : TRANSFORMERS.get(field)) {
                if (!transformer.isAvailable()) {
                    throw new IllegalStateException("the value is not available by the end of the build");
                }
                value = type.cast(transformer.transform(receiver, value));
                if (field.getType().isPrimitive()) {
                    Objects.requireNonNull(value, "the value of a primitive field cannot be null");
                }
            }
            return value;
        } catch (Throwable thrown) {
            String name = field.getDeclaringClass().getName() + "." + field.getName();
            throw BuildError.of("cannot compute the value of `" + name + "`", thrown, "correct its transformer");
        }
    }
}
