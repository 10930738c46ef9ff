package org.graalvm.nativeimage;

import goblet.nativeimage.c.Handles;

/** Keeps objects alive for code that can hold only a word. The handle of null is zero. */
public interface ObjectHandles {
    static ObjectHandles getGlobal() {
        return Handles.GLOBAL;
    }

    static ObjectHandles create() {
        return new Handles();
    }

    ObjectHandle create(Object object);

    <T> T get(ObjectHandle handle);

    void destroy(ObjectHandle handle);
}
