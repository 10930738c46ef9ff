package org.graalvm.nativeimage.hosted;

import goblet.nativeimage.Requests;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;

/** Names what C code will use through JNI. */
public final class RuntimeJNIAccess {
    private RuntimeJNIAccess() {}

    public static void register(Class<?>... types) {
        Requests.classes(types);
    }

    public static void register(Executable... methods) {
        Requests.calls(methods);
    }

    public static void register(Field... fields) {
        Requests.fields(fields);
    }
}
