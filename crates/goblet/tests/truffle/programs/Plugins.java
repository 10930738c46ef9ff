import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;

/** Runs {@code Plain} from each of the class paths that it is given, in a loader of its own. */
public final class Plugins {
    private Plugins() {}

    public static void main(String[] paths) throws Exception {
        for (String path : paths) {
            String[] files = path.split(":");
            URL[] urls = new URL[files.length];
            for (int index = 0; index < files.length; index++) {
                urls[index] = new File(files[index]).toURI().toURL();
            }
            ClassLoader loader = new URLClassLoader(urls, ClassLoader.getPlatformClassLoader());
            Thread.currentThread().setContextClassLoader(loader);
            loader.loadClass("Plain").getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        }
    }
}
