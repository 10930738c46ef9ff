package goblet.nativeimage;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** What the program asks of the builder, which takes it between hooks. {@code hosted/requests.rs} is the other end. */
public final class Requests {
    /** A kind and its subject, by turns. */
    private static final List<Object> PENDING = new ArrayList<>();

    private Requests() {}

    static void add(String kind, Object subject) {
        Phase.requireBuilding();
        Objects.requireNonNull(subject);
        PENDING.add(kind);
        PENDING.add(subject);
    }

    static Object[] take() {
        Object[] taken = PENDING.toArray();
        PENDING.clear();
        return taken;
    }

    public static void classes(Class<?>... types) {
        for (Class<?> type : types) {
            add("class", type);
        }
    }

    /** The class need not exist. */
    public static void className(String name) {
        add("class name", name);
    }

    public static void calls(Executable... methods) {
        for (Executable method : methods) {
            add("call", method);
        }
    }

    public static void fields(Field... fields) {
        for (Field field : fields) {
            add("field", field);
        }
    }

    /** A class, its superclasses, and the same for the types of the fields that serialization writes. */
    public static void withFieldTypes(Class<?> type) {
        withFieldTypes(type, new HashSet<>());
    }

    private static void withFieldTypes(Class<?> type, Set<Class<?>> seen) {
        if (type == null || !seen.add(type)) {
            return;
        }
        classes(type);
        withFieldTypes(type.isArray() ? type.componentType() : type.getSuperclass(), seen);
        for (Field field : type.getDeclaredFields()) {
            if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0) {
                withFieldTypes(field.getType(), seen);
            }
        }
    }

    public static void resource(String path) {
        add("resource", path);
    }

    public static void bundle(String baseName) {
        add("bundle", baseName);
    }

    static void classPathEntry(URL entry) {
        add("class path", entry);
    }

    public static void property(String name, String value) {
        add("property", Objects.requireNonNull(name) + "=" + Objects.requireNonNull(value));
    }

    public static void atRunTime(String name) {
        add("run time", name);
    }

    public static void atBuildTime(String name) {
        add("build time", name);
    }

    public static void initializeNow(Class<?> type) {
        atBuildTime(type.getName());
        if (!type.isPrimitive() && !type.isHidden()) {
            try {
                Class.forName(type.getName(), true, type.getClassLoader());
            } catch (ClassNotFoundException e) {
                throw new IllegalArgumentException("the loader of " + type.getName() + " does not find it", e);
            }
        }
    }
}
