import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Crashes in the way that its argument names. */
public class Crashes {
    static native void write(long address);

    static native void abort();

    static native int recurse(int depth);

    static Unsafe unsafe() throws ReflectiveOperationException {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        return (Unsafe) field.get(null);
    }

    static void crash(String how) throws ReflectiveOperationException {
        switch (how) {
            case "write" -> write(24);
            case "abort" -> abort();
            case "recurse" -> recurse(0);
            case "unsafe" -> unsafe().putLong(40, 1);
            case "panic" -> {
                Throwable damaged = new Throwable();
                Field backtrace = Throwable.class.getDeclaredField("backtrace");
                unsafe().putObject(damaged, unsafe().objectFieldOffset(backtrace), new Object[1]);
                damaged.getStackTrace();
            }
            default -> throw new IllegalArgumentException(how);
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[1]);
        Thread.currentThread().setName("doomed");
        crash(arguments[0]);
    }
}
