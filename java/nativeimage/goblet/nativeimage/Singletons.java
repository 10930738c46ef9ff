package goblet.nativeimage;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.graalvm.nativeimage.Platform;
import org.graalvm.nativeimage.Platforms;
import org.graalvm.nativeimage.hosted.Feature;

/** The image singletons. This class keeps its state in the executable. */
public final class Singletons {
    private static final Map<Class<?>, Object> KEPT = new HashMap<>(Map.of(Platform.class,
            "aarch64".equals(System.getProperty("goblet.c.target", System.getProperty("os.arch")))
                    ? new Platform.LINUX_AARCH64()
                    : new Platform.LINUX_AMD64()));

    /** A class of its own, which the executable forgets. */
    private static final class OfTheBuild {
        static final Map<Class<?>, Object> ALL = new HashMap<>();
    }

    private Singletons() {}

    public static void add(Class<?> key, Object value) {
        Phase.requireBuilding();
        key.cast(Objects.requireNonNull(value, "an image singleton cannot be null"));
        if (find(key) != null) {
            throw new IllegalStateException("an image singleton is already registered for " + key.getName());
        }
        boolean staysBehind = value instanceof Feature || isHostedOnly(key) || isHostedOnly(value.getClass());
        (staysBehind ? OfTheBuild.ALL : KEPT).put(key, value);
    }

    public static Object find(Class<?> key) {
        Object value = KEPT.get(key);
        return value == null && Phase.BUILDING ? OfTheBuild.ALL.get(key) : value;
    }

    private static boolean isHostedOnly(Class<?> type) {
        Platforms platforms = type.getAnnotation(Platforms.class);
        return platforms != null && List.of(platforms.value()).equals(List.of(Platform.HOSTED_ONLY.class));
    }
}
