package goblet.nativeimage;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Takes service providers out of the JDK's catalogs of what modules provide, which go into the executable as they are.
 * The providers of {@code META-INF/services} are the business of {@code builder/src/exclusions.rs}.
 */
public final class ModuleProviders {
    /** The build's property with the classes that the command line excludes, separated by commas. */
    private static final String EXCLUDED = "goblet.excludedProviders";

    private ModuleProviders() {}

    static void removeExcluded() {
        String excluded = System.getProperty(EXCLUDED);
        if (excluded != null) {
            remove(_ -> true, List.of(excluded.split(",")));
        }
    }

    public static void remove(Predicate<String> services, Collection<String> providers) {
        Phase.requireBuilding();
        try {
            Class<?> catalog = Class.forName("jdk.internal.module.ServicesCatalog");
            Class<?> provider = Class.forName(catalog.getName() + "$ServiceProvider");
            MethodHandle contents = Host.trusted.findGetter(catalog, "map", Map.class);
            MethodHandle name = Host.trusted.findGetter(provider, "providerName", String.class);
            for (Object each : catalogs(catalog)) {
                for (var service : ((Map<?, ?>) contents.invoke(each)).entrySet()) {
                    var listed = (List<?>) service.getValue();
                    for (Object candidate : services.test((String) service.getKey()) ? listed.toArray() : new Object[0]) {
                        if (providers.contains((String) name.invoke(candidate))) {
                            listed.remove(candidate);
                        }
                    }
                }
            }
        } catch (Throwable thrown) {
            throw BuildError.of("cannot exclude a service provider", thrown, "build with another release of JDK 25");
        }
    }

    /** Each built-in loader has one, and so has the boot layer. */
    private static List<Object> catalogs(Class<?> type) throws Throwable {
        MethodType getter = MethodType.methodType(type);
        Class<?> bootLoader = Class.forName("jdk.internal.loader.BootLoader");
        var catalogs = new ArrayList<>();
        catalogs.add(Host.trusted.findStatic(bootLoader, "getServicesCatalog", getter).invoke());
        catalogs.add(Host.trusted.findVirtual(ModuleLayer.class, "getServicesCatalog", getter).invoke(ModuleLayer.boot()));
        MethodHandle ofLoader =
                Host.trusted.findStatic(type, "getServicesCatalog", getter.appendParameterTypes(ClassLoader.class));
        for (ClassLoader loader = ClassLoader.getSystemClassLoader(); loader != null; loader = loader.getParent()) {
            catalogs.add(ofLoader.invoke(loader));
        }
        return catalogs;
    }
}
