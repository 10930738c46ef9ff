package goblet.nativeimage.c;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.graalvm.nativeimage.ObjectHandle;
import org.graalvm.nativeimage.ObjectHandles;

/** goblet's {@link ObjectHandles}. A handle is one more than an index. */
public final class Handles implements ObjectHandles {
    public static final ObjectHandles GLOBAL = new Handles();

    private final List<Object> objects = new ArrayList<>();
    private final ArrayDeque<Integer> free = new ArrayDeque<>();

    public Handles() {}

    @Override
    public synchronized ObjectHandle create(Object object) {
        if (object == null) {
            return Word.of(0);
        } else if (free.isEmpty()) {
            objects.add(object);
            return Word.of(objects.size());
        }
        int index = free.pop();
        objects.set(index, object);
        return Word.of(index + 1);
    }

    @Override
    @SuppressWarnings("unchecked")
    public synchronized <T> T get(ObjectHandle handle) {
        return handle.rawValue() == 0 ? null : (T) objects.get(indexOf(handle));
    }

    @Override
    public synchronized void destroy(ObjectHandle handle) {
        if (handle.rawValue() != 0 && objects.set(indexOf(handle), null) != null) {
            free.push(indexOf(handle));
        }
    }

    private int indexOf(ObjectHandle handle) {
        if (handle.rawValue() < 1 || handle.rawValue() > objects.size()) {
            throw new IllegalArgumentException("Invalid handle");
        }
        return (int) handle.rawValue() - 1;
    }
}
