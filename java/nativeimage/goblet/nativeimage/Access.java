package goblet.nativeimage;

import java.lang.invoke.MethodType;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.graalvm.nativeimage.hosted.Feature;
import org.graalvm.nativeimage.hosted.FieldValueTransformer;

/** What every hook is given. */
final class Access implements Feature.IsInConfigurationAccess, Feature.AfterRegistrationAccess,
        Feature.DuringSetupAccess, Feature.DuringAnalysisAccess, Feature.AfterAnalysisAccess,
        Feature.OnAnalysisExitAccess, Feature.BeforeUniverseBuildingAccess, Feature.BeforeCompilationAccess,
        Feature.AfterCompilationAccess, Feature.BeforeHeapLayoutAccess, Feature.AfterHeapLayoutAccess,
        Feature.BeforeImageWriteAccess, Feature.AfterImageWriteAccess {
    private final List<Path> classPath;
    private final List<Path> modulePath;
    private final Path executable;

    boolean wantsAnotherRound;

    Access(String[] classPath, String[] modulePath, String executable) {
        this.classPath = Arrays.stream(classPath).map(Path::of).toList();
        this.modulePath = Arrays.stream(modulePath).map(Path::of).toList();
        this.executable = Path.of(executable).toAbsolutePath();
    }

    @Override
    public Class<?> findClassByName(String name) {
        try {
            return Class.forName(name, false, getApplicationClassLoader());
        } catch (ClassNotFoundException | LinkageError absent) {
            return null;
        }
    }

    @Override
    public List<Path> getApplicationClassPath() {
        return classPath;
    }

    @Override
    public List<Path> getApplicationModulePath() {
        return modulePath;
    }

    @Override
    public ClassLoader getApplicationClassLoader() {
        return ClassLoader.getSystemClassLoader();
    }

    @Override
    public Path getImagePath() {
        return executable;
    }

    @Override
    public void registerObjectReplacer(Function<Object, Object> replacer) {
        ImageHeap.addReplacer(replacer);
    }

    @Override
    public <T> void registerObjectReachabilityHandler(Consumer<T> handler, Class<T> type) {
        ImageHeap.addHandler(object -> {
            if (type.isInstance(object)) {
                handler.accept(type.cast(object));
            }
        });
    }

    @Override
    public void registerFieldValueTransformer(Field field, FieldValueTransformer transformer) {
        ImageHeap.addTransformer(field, transformer);
        Requests.add("transform", field);
    }

    @Override
    public void registerAsUsed(Class<?> type) {
        Requests.classes(type);
    }

    @Override
    public void registerAsInHeap(Class<?> type) {
        Requests.add("instance", type);
    }

    @Override
    public void registerAsUnsafeAllocated(Class<?> type) {
        registerAsInHeap(type);
    }

    @Override
    public void registerAsAccessed(Field field) {
        Requests.fields(field);
    }

    @Override
    public void registerAsUnsafeAccessed(Field field) {
        Requests.fields(field);
    }

    @Override
    public void registerReachabilityHandler(Consumer<Feature.DuringAnalysisAccess> handler, Object... elements) {
        List<Object> all = List.of(elements);
        // Refuses what is no element while the caller is still on the stack.
        all.forEach(Reachability::has);
        Reachability.watch(() -> all.stream().anyMatch(Reachability::has) ? Set.of(handler) : Set.of(),
                _ -> handler.accept(this));
    }

    @Override
    public void registerMethodOverrideReachabilityHandler(
            BiConsumer<Feature.DuringAnalysisAccess, Executable> handler, Executable method) {
        Reachability.watch(() -> Reachability.overrides(method), override -> handler.accept(this, override));
    }

    @Override
    public void registerSubtypeReachabilityHandler(
            BiConsumer<Feature.DuringAnalysisAccess, Class<?>> handler, Class<?> type) {
        Reachability.watch(() -> Reachability.subtypes(type), subtype -> handler.accept(this, subtype));
    }

    @Override
    public void registerClassInitializerReachabilityHandler(
            Consumer<Feature.DuringAnalysisAccess> handler, Class<?> type) {
        registerReachabilityHandler(handler, type);
    }

    @Override
    public void requireAnalysisIteration() {
        wantsAnotherRound = true;
    }

    @Override
    public boolean isReachable(Class<?> type) {
        return Reachability.has(type);
    }

    @Override
    public boolean isReachable(Field field) {
        return Reachability.has(field);
    }

    @Override
    public boolean isReachable(Executable method) {
        return Reachability.has(method);
    }

    @Override
    public Set<Class<?>> reachableSubtypes(Class<?> type) {
        return Reachability.subtypes(type);
    }

    @Override
    public Set<Executable> reachableMethodOverrides(Executable method) {
        return Reachability.overrides(method);
    }

    /** Objects have the same layout in the build and in the executable. */
    @Override
    public long objectFieldOffset(Field field) {
        try {
            Class<?> unsafe = Class.forName("jdk.internal.misc.Unsafe");
            Object instance = Host.trusted.findStatic(unsafe, "getUnsafe", MethodType.methodType(unsafe)).invoke();
            var type = MethodType.methodType(long.class, Field.class);
            return (long) Host.trusted.findVirtual(unsafe, "objectFieldOffset", type).invoke(instance, field);
        } catch (Throwable thrown) {
            throw new IllegalArgumentException(field + " has no offset in an object", thrown);
        }
    }

    /** An image's pages stay shared until they are written, so this promise gains nothing. */
    @Override
    public void registerAsImmutable(Object object) {}

    @Override
    public void registerAsImmutable(Object root, Predicate<Object> includes) {}
}
