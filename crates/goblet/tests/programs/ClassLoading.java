import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.function.IntSupplier;

/** Classes defined at run time: by loaders of one's own, as hidden classes, and from bad bytes. */
public class ClassLoading {
    public static class Plugin implements IntSupplier {
        static int calls;

        @Override
        public int getAsInt() {
            return ++calls;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(String name, byte[] bytes) {
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    static byte[] pluginBytes() throws IOException {
        try (InputStream in = ClassLoading.class.getResourceAsStream("ClassLoading$Plugin.class")) {
            return in.readAllBytes();
        }
    }

    static void attempt(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (Exception | LinkageError e) {
            System.out.println(e.getClass().getName());
        }
    }

    static IntSupplier create(Class<?> type) throws Exception {
        return (IntSupplier) type.getConstructor().newInstance();
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = pluginBytes();
        String name = Plugin.class.getName();
        var loader = new Loader();
        Class<?> twin = loader.define(name, bytes);
        IntSupplier other = create(twin);
        System.out.println(new Plugin().getAsInt() + " " + other.getAsInt() + " " + other.getAsInt() + " " + Plugin.calls);
        System.out.println((twin == Plugin.class) + " " + (other instanceof Plugin) + " " + (Class.forName(name, false, loader) == twin)
                + " " + (Class.forName("[L" + name + ";", false, loader).getComponentType() == twin));
        attempt(() -> (Plugin) other);
        attempt(() -> loader.define(name, bytes));
        attempt(() -> new Loader().define("Misnamed", bytes));
        attempt(() -> new Loader().define("java.lang.Plugin", bytes));
        attempt(() -> new Loader().define(name, Arrays.copyOf(bytes, bytes.length / 2)));
        byte[] tooNew = bytes.clone();
        tooNew[7] = 99;
        attempt(() -> new Loader().define(name, tooNew));

        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        System.out.println(hidden.isHidden() + " " + hidden.getName().startsWith(name + "/") + " " + create(hidden).getAsInt());
        attempt(() -> Class.forName(hidden.getName()));
        System.out.println(String.class.getClassLoader() + " " + Plugin.class.getClassLoader().getName() + " "
                + ClassLoader.getSystemClassLoader().getParent().getName() + " " + (ClassLoading.class.getResource("absent") == null));
    }
}
