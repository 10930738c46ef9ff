package org.graalvm.nativeimage.hosted;

import goblet.nativeimage.Requests;

/** Says when classes are initialized. A name is that of a class, or of a package with those below it. */
public final class RuntimeClassInitialization {
    private RuntimeClassInitialization() {}

    public static void initializeAtRunTime(Class<?>... types) {
        for (Class<?> type : types) {
            Requests.atRunTime(type.getName());
        }
    }

    public static void initializeAtBuildTime(Class<?>... types) {
        for (Class<?> type : types) {
            Requests.initializeNow(type);
        }
    }

    public static void initializeAtRunTime(String... names) {
        for (String name : names) {
            Requests.atRunTime(name);
        }
    }

    public static void initializeAtBuildTime(String... names) {
        for (String name : names) {
            Requests.atBuildTime(name);
        }
    }
}
