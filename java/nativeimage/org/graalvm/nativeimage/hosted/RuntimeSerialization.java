package org.graalvm.nativeimage.hosted;

import goblet.nativeimage.Requests;

/** Names what will be serialized. */
public final class RuntimeSerialization {
    private RuntimeSerialization() {}

    public static void register(Class<?>... types) {
        Requests.classes(types);
    }

    public static void registerIncludingAssociatedClasses(Class<?> type) {
        Requests.withFieldTypes(type);
    }

    public static void registerWithTargetConstructorClass(Class<?> type, Class<?> constructed) {
        Requests.classes(type);
    }

    public static void registerLambdaCapturingClass(Class<?> type) {
        Requests.classes(type);
    }

    public static void registerProxyClass(Class<?>... interfaces) {
        Requests.classes(interfaces);
    }
}
