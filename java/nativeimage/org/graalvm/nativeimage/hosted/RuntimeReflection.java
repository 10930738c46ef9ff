package org.graalvm.nativeimage.hosted;

import goblet.nativeimage.Requests;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;

/** Names what reflection will use. The build then prepares it, and a closed world keeps its class with all members. */
public final class RuntimeReflection {
    private RuntimeReflection() {}

    public static void register(Class<?>... types) {
        Requests.classes(types);
    }

    public static void register(Executable... methods) {
        Requests.calls(methods);
    }

    public static void register(Field... fields) {
        Requests.fields(fields);
    }

    @Deprecated
    public static void register(boolean finalIsWritable, Field... fields) {
        register(fields);
    }

    @Deprecated
    public static void register(boolean finalIsWritable, boolean allowUnsafeAccess, Field... fields) {
        register(fields);
    }

    public static void registerAsQueried(Executable... methods) {
        for (Executable method : methods) {
            Requests.classes(method.getDeclaringClass());
        }
    }

    public static void registerForReflectiveInstantiation(Class<?>... types) {
        for (Class<?> type : types) {
            try {
                Requests.calls(type.getDeclaredConstructor());
            } catch (NoSuchMethodException e) {
                throw new IllegalArgumentException(type.getName() + " has no constructor without parameters", e);
            }
        }
    }

    public static void registerClassLookup(String name) {
        Requests.className(name);
    }

    public static void registerMethodLookup(Class<?> type, String name, Class<?>... parameters) {
        Requests.classes(type);
    }

    public static void registerConstructorLookup(Class<?> type, Class<?>... parameters) {
        Requests.classes(type);
    }

    public static void registerFieldLookup(Class<?> type, String name) {
        Requests.classes(type);
    }

    public static void registerAllMethods(Class<?> type) {
        Requests.classes(type);
    }

    public static void registerAllDeclaredMethods(Class<?> type) {
        Requests.classes(type);
    }

    public static void registerAllConstructors(Class<?> type) {
        Requests.classes(type);
    }

    public static void registerAllDeclaredConstructors(Class<?> type) {
        Requests.classes(type);
    }

    public static void registerAllFields(Class<?> type) {
        Requests.classes(type);
    }

    public static void registerAllDeclaredFields(Class<?> type) {
        Requests.classes(type);
    }

    public static void registerAllRecordComponents(Class<?> type) {
        Requests.classes(type);
    }

    public static void registerAllSigners(Class<?> type) {
        Requests.classes(type);
    }

    public static void registerAllClasses(Class<?> type) {
        Requests.classes(type);
        Requests.classes(type.getClasses());
    }

    public static void registerAllDeclaredClasses(Class<?> type) {
        Requests.classes(type);
        Requests.classes(type.getDeclaredClasses());
    }

    public static void registerAllNestMembers(Class<?> type) {
        Requests.classes(type);
        Requests.classes(type.getNestMembers());
    }

    public static void registerAllPermittedSubclasses(Class<?> type) {
        Requests.classes(type);
        if (type.isSealed()) {
            Requests.classes(type.getPermittedSubclasses());
        }
    }
}
