package goblet.nativeimage.substitute;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.constant.ClassDesc;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where the JDK keeps its classes. */
final class Jdk {
    private static final Map<String, Module> BY_PACKAGE = new HashMap<>();

    static {
        ModuleLayer.boot().modules().forEach(module -> module.getPackages().forEach(it -> BY_PACKAGE.put(it, module)));
    }

    private Jdk() {}

    static boolean has(ClassDesc type) {
        return BY_PACKAGE.containsKey(type.packageName());
    }

    static boolean hasPackage(String name) {
        return BY_PACKAGE.containsKey(name);
    }

    /** The class path's module, for a class that is not the JDK's. */
    static Module moduleOf(ClassDesc type) {
        return BY_PACKAGE.getOrDefault(type.packageName(), Jdk.class.getModule());
    }

    /** The internal names of the classes in the package of {@code type}, sorted. */
    static List<String> classesBeside(ClassDesc type) {
        String folder = type.packageName().replace('.', '/') + "/";
        try (var files = Files.list(Path.of(URI.create("jrt:/" + moduleOf(type).getName() + "/" + folder)))) {
            return files.map(file -> file.getFileName().toString())
                    .filter(file -> file.endsWith(Classes.SUFFIX))
                    .map(file -> folder + file.substring(0, file.length() - Classes.SUFFIX.length()))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
