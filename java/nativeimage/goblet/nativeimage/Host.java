package goblet.nativeimage;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.graalvm.nativeimage.hosted.Feature;

/** Runs the program's features. The builder ({@code builder/src/hosted}) calls these methods, from the top down. */
final class Host {
    private static final List<Feature> FEATURES = new ArrayList<>();
    private static final Set<Class<?>> CONSIDERED = new HashSet<>();

    /** Reaches into any module, since a feature's package need not be open. */
    static MethodHandles.Lookup trusted;
    private static Access access;

    private Host() {}

    static void start(MethodHandles.Lookup lookup, String[] classPath, String[] modulePath, String executable) {
        trusted = lookup;
        access = new Access(classPath, modulePath, executable);
        RecomputedFields.register();
        ModuleProviders.removeExcluded();
    }

    static void register(String name) {
        String failure = "cannot use the feature `" + name + "`";
        try {
            Class<?> type = Class.forName(name, false, access.getApplicationClassLoader());
            if (!Feature.class.isAssignableFrom(type)) {
                throw new BuildError(failure, "it does not implement " + Feature.class.getName(), "check its name");
            }
            register(type);
        } catch (ClassNotFoundException absent) {
            String hint = name.startsWith("com.oracle.svm.")
                    ? "goblet does not have GraalVM's own features; leave it out"
                    : "check its name, with its package, and the class path";
            throw new BuildError(failure, "there is no such class", hint);
        } catch (Throwable thrown) {
            throw BuildError.of(failure, thrown, "correct it, or the features that it requires");
        }
    }

    private static void register(Class<?> type) throws Throwable {
        if (!CONSIDERED.add(type)) {
            return;
        }
        var feature = (Feature) instantiate(type);
        if (feature.isInConfiguration(access)) {
            Singletons.add(type, feature);
            for (Class<?> required : feature.getRequiredFeatures()) {
                register(required);
            }
            FEATURES.add(feature);
        }
    }

    static Object instantiate(Class<?> type) throws Throwable {
        return trusted.findConstructor(type, MethodType.methodType(void.class)).invoke();
    }

    static void beforeAnalysis() {
        run("afterRegistration", feature -> feature.afterRegistration(access));
        run("duringSetup", feature -> feature.duringSetup(access));
        run("beforeAnalysis", feature -> feature.beforeAnalysis(access));
    }

    /** Returns whether a feature asked for another round. */
    static boolean duringAnalysis() {
        access.wantsAnotherRound = false;
        run("duringAnalysis", feature -> feature.duringAnalysis(access));
        return access.wantsAnotherRound;
    }

    /** No Java can run while goblet compiles and writes, so the hooks around those stages all come before them. */
    static void afterAnalysis() {
        run("afterAnalysis", feature -> feature.afterAnalysis(access));
        run("onAnalysisExit", feature -> feature.onAnalysisExit(access));
        run("beforeUniverseBuilding", feature -> feature.beforeUniverseBuilding(access));
        run("beforeCompilation", feature -> feature.beforeCompilation(access));
        run("afterCompilation", feature -> feature.afterCompilation(access));
        run("beforeHeapLayout", feature -> feature.beforeHeapLayout(access));
        run("afterHeapLayout", feature -> feature.afterHeapLayout(access));
        run("beforeImageWrite", feature -> feature.beforeImageWrite(access));
    }

    static void finish(boolean isWritten) {
        try {
            if (isWritten) {
                run("afterImageWrite", feature -> feature.afterImageWrite(access));
            }
        } finally {
            run("cleanup", Feature::cleanup);
        }
    }

    private static void run(String hook, Consumer<Feature> call) {
        for (Feature feature : FEATURES) {
            try {
                call.accept(feature);
            } catch (Throwable thrown) {
                String failure = "the feature `" + feature.getClass().getName() + "` failed in `" + hook + "`";
                throw BuildError.of(failure, thrown, "correct the feature, or leave it out of `--features`");
            }
        }
    }
}
