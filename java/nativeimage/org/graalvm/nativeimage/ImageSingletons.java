package org.graalvm.nativeimage;

import goblet.nativeimage.Singletons;

/** Objects that a build registers under a class, and that the executable looks up. */
public final class ImageSingletons {
    private ImageSingletons() {}

    public static <T> void add(Class<T> key, T value) {
        Singletons.add(key, value);
    }

    public static <T> T lookup(Class<T> key) {
        Object value = Singletons.find(key);
        if (value == null) {
            throw new IllegalStateException("no image singleton is registered for " + key.getName());
        }
        return key.cast(value);
    }

    public static boolean contains(Class<?> key) {
        return Singletons.find(key) != null;
    }
}
