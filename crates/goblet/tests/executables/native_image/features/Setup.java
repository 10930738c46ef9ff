import java.lang.reflect.Field;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.graalvm.nativeimage.ImageSingletons;
import org.graalvm.nativeimage.hosted.Feature;
import org.graalvm.nativeimage.hosted.RuntimeClassInitialization;
import org.graalvm.nativeimage.hosted.RuntimeReflection;
import org.graalvm.nativeimage.hosted.RuntimeResourceAccess;
import org.graalvm.nativeimage.hosted.RuntimeSystemProperties;

/** Uses each facility once, and prints what it is told. */
public class Setup implements Feature {
    static class Required implements Feature {
        @Override
        public void afterRegistration(AfterRegistrationAccess access) {
            ImageSingletons.add(Main.Greeting.class, new Main.Greeting("hello from " + System.getProperty("colour")));
        }
    }

    static class Absent implements Feature {
        @Override
        public boolean isInConfiguration(IsInConfigurationAccess access) {
            return access.findClassByName("no.such.Library") != null;
        }

        @Override
        public void afterRegistration(AfterRegistrationAccess access) {
            throw new AssertionError();
        }
    }

    private static int rounds;

    @Override
    public List<Class<? extends Feature>> getRequiredFeatures() {
        return List.of(Required.class, Absent.class);
    }

    @Override
    public void afterRegistration(AfterRegistrationAccess access) {
        System.out.println("afterRegistration " + ImageSingletons.contains(Main.Greeting.class));
        RuntimeClassInitialization.initializeAtBuildTime(Main.Greeting.class, Main.Cache.class);
        RuntimeClassInitialization.initializeAtBuildTime("Main$Tables");
        RuntimeSystemProperties.register("size", "large");
        RuntimeResourceAccess.addResource(Main.class.getModule(), "made up.txt", "a new resource".getBytes());
        Main.Clock.uses = CompletableFuture.completedFuture(1).join();
    }

    @Override
    public void duringSetup(DuringSetupAccess access) {
        access.registerObjectReplacer(object -> object instanceof Main.Placeholder it ? "no " + it.key() : object);
        access.registerObjectReachabilityHandler(it -> System.out.println("holds " + it), Main.Greeting.class);
    }

    @Override
    public void beforeAnalysis(BeforeAnalysisAccess access) {
        access.registerFieldValueTransformer(field(Main.Tables.class, "version"), (_, value) -> (int) value + rounds);
        access.registerFieldValueTransformer(field(Main.Cache.class, "worker"), (_, _) -> null);
        access.registerSubtypeReachabilityHandler((_, type) -> System.out.println("reached " + type), Main.Shape.class);
        access.registerMethodOverrideReachabilityHandler(
                (_, method) -> System.out.println("reached " + method), Main.Shape.class.getMethods()[0]);
        access.registerReachabilityHandler(
                _ -> RuntimeReflection.registerForReflectiveInstantiation(Main.Triangle.class),
                Main.Unused.class, field(Main.Tables.class, "PRIMES"));
    }

    @Override
    public void duringAnalysis(DuringAnalysisAccess access) {
        if (++rounds < 3) {
            access.requireAnalysisIteration();
        }
    }

    @Override
    public void afterAnalysis(AfterAnalysisAccess access) {
        System.out.println("afterAnalysis " + rounds + " " + access.isReachable(Main.Unused.class));
    }

    @Override
    public void beforeCompilation(BeforeCompilationAccess access) {
        System.out.println("beforeCompilation " + (access.objectFieldOffset(field(Main.Cache.class, "worker")) > 0));
    }

    @Override
    public void afterImageWrite(AfterImageWriteAccess access) {
        System.out.println("afterImageWrite " + rounds + " " + Files.isExecutable(access.getImagePath()));
    }

    @Override
    public void cleanup() {
        System.out.println("cleanup");
    }

    private static Field field(Class<?> holder, String name) {
        try {
            return holder.getDeclaredField(name);
        } catch (NoSuchFieldException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
