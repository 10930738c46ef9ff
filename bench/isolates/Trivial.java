import org.graalvm.nativeimage.IsolateThread;
import org.graalvm.nativeimage.c.function.CEntryPoint;

/** The library that {@code host.c} measures. */
public final class Trivial {
    private Trivial() {}

    @CEntryPoint(name = "add")
    static int add(IsolateThread thread, int left, int right) {
        return left + right;
    }
}
