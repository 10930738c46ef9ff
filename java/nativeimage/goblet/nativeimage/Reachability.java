package goblet.nativeimage;

import java.lang.invoke.MethodType;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What the analysis has reached, and the handlers that wait for more. */
final class Reachability {
    /** For each class, its members: a field by its name, and a method by its name and descriptor. */
    private static final Map<Class<?>, Set<String>> REACHED = new LinkedHashMap<>();
    private static final List<Watch<?>> WATCHES = new ArrayList<>();

    /** Tells a handler of each thing that a query comes to answer, once. */
    private record Watch<T>(Supplier<Collection<T>> query, Consumer<T> handler, Set<T> told) {
        boolean tell() {
            int before = told.size();
            for (T found : query.get()) {
                if (told.add(found)) {
                    handler.accept(found);
                }
            }
            return told.size() > before;
        }
    }

    private Reachability() {}

    /** The builder calls this. The member is null for the class itself. */
    static void add(Class<?> type, String member) {
        Set<String> members = REACHED.get(type);
        if (members == null) {
            members = new HashSet<>();
            REACHED.put(type, members);
        }
        members.add(member);
    }

    static <T> void watch(Supplier<Collection<T>> query, Consumer<T> handler) {
        WATCHES.add(new Watch<>(query, handler, new HashSet<>()));
    }

    /** Returns whether any handler ran. A handler may add others. */
    static boolean runHandlers() {
        boolean ran = false;
        for (int i = 0; i < WATCHES.size(); i++) {
            try {
                ran |= WATCHES.get(i).tell();
            } catch (Throwable thrown) {
                throw BuildError.of("a reachability handler failed", thrown, "correct the feature that registered it");
            }
        }
        return ran;
    }

    static boolean has(Object element) {
        return switch (element) {
            case Class<?> type -> REACHED.containsKey(type);
            case Field field -> has(field.getDeclaringClass(), field.getName());
            case Executable method -> has(method.getDeclaringClass(), key(method));
            default -> throw new IllegalArgumentException(element + " is no class, field, method or constructor");
        };
    }

    private static boolean has(Class<?> type, String member) {
        Set<String> members = REACHED.get(type);
        return members != null && members.contains(member);
    }

    private static String key(Executable executable) {
        var type = MethodType.methodType(void.class, executable.getParameterTypes());
        return executable instanceof Method method
                ? method.getName() + type.changeReturnType(method.getReturnType()).descriptorString()
                : "<init>" + type.descriptorString();
    }

    static Set<Class<?>> subtypes(Class<?> base) {
        var subtypes = new LinkedHashSet<Class<?>>();
        for (Class<?> type : REACHED.keySet()) {
            if (base.isAssignableFrom(type) && !type.isHidden()) {
                subtypes.add(type);
            }
        }
        return subtypes;
    }

    static Set<Executable> overrides(Executable base) {
        if (!(base instanceof Method) || (base.getModifiers() & (Modifier.STATIC | Modifier.PRIVATE)) != 0) {
            return has(base) ? Set.of(base) : Set.of();
        }
        var overrides = new LinkedHashSet<Executable>();
        String key = key(base);
        for (Class<?> type : subtypes(base.getDeclaringClass())) {
            if (has(type, key)) {
                for (Method method : type.getDeclaredMethods()) {
                    if (key(method).equals(key)) {
                        overrides.add(method);
                    }
                }
            }
        }
        return overrides;
    }
}
