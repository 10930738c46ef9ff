package goblet.nativeimage.c;

import java.lang.reflect.Array;
import org.graalvm.nativeimage.PinnedObject;
import org.graalvm.word.PointerBase;

/** goblet's {@link PinnedObject}. Any thread may close it. */
public final class Pin implements PinnedObject {
    private final Object object;
    private boolean isClosed;

    public Pin(Object object) {
        this.object = object;
        if (object != null) {
            Vm.pin(object);
        }
    }

    @Override
    public synchronized void close() {
        if (object != null && !isClosed) {
            Vm.unpin(object);
        }
        isClosed = true;
    }

    @Override
    public Object getObject() {
        return object;
    }

    @Override
    public PointerBase addressOfObject() {
        return Word.of(Vm.addressOf(object));
    }

    @Override
    public <T extends PointerBase> T addressOfArrayElement(int index) {
        if (index < 0 || index > Array.getLength(object)) {
            throw new ArrayIndexOutOfBoundsException(index);
        }
        long first = Vm.addressOf(object) + Memory.unsafe().arrayBaseOffset(object.getClass());
        return Word.of(first + (long) index * Memory.unsafe().arrayIndexScale(object.getClass()));
    }
}
