package org.graalvm.nativeimage;

import goblet.nativeimage.c.Pin;
import org.graalvm.word.PointerBase;

/** Keeps an object at its address until this is closed. */
public interface PinnedObject extends AutoCloseable {
    static PinnedObject create(Object object) {
        return new Pin(object);
    }

    @Override
    void close();

    Object getObject();

    PointerBase addressOfObject();

    <T extends PointerBase> T addressOfArrayElement(int index);
}
