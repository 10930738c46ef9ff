import java.nio.charset.Charset;
import java.nio.file.spi.FileSystemProvider;
import java.util.ServiceLoader;

/** Prints the providers, resources, charset and heap that the options of its build left it. */
public class Contents {
    public static class A extends Thread {}

    public static class B extends Thread {}

    public static class C extends Thread {}

    public static void main(String[] arguments) {
        var own = ServiceLoader.load(Runnable.class).stream().map(it -> it.type().getSimpleName()).toList();
        boolean ofJdk = ServiceLoader.load(FileSystemProvider.class).stream()
                .anyMatch(it -> it.type().getSimpleName().equals("JrtFileSystemProvider"));
        System.out.println(own + " " + ofJdk);
        System.out.println(count("data/") + " " + count("data/kept.txt") + " " + count("data/secret.txt"));
        System.out.println(Charset.defaultCharset());
        System.out.println(Runtime.getRuntime().maxMemory() >> 20);
    }

    private static long count(String resource) {
        return Contents.class.getClassLoader().resources(resource).count();
    }
}
