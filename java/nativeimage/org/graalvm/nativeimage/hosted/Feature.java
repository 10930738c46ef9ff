package org.graalvm.nativeimage.hosted;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** A part of a build that the program supplies. The hooks are listed in the order in which they run. */
public interface Feature {
    default String getURL() {
        return null;
    }

    default String getDescription() {
        return null;
    }

    /** A feature that says no takes no further part, and neither do those that only it requires. */
    default boolean isInConfiguration(IsInConfigurationAccess access) {
        return true;
    }

    /** At each hook, these run before this one. */
    default List<Class<? extends Feature>> getRequiredFeatures() {
        return List.of();
    }

    default void afterRegistration(AfterRegistrationAccess access) {}

    default void duringSetup(DuringSetupAccess access) {}

    default void beforeAnalysis(BeforeAnalysisAccess access) {}

    /** Runs again for as long as any feature asks for another round. */
    default void duringAnalysis(DuringAnalysisAccess access) {}

    default void afterAnalysis(AfterAnalysisAccess access) {}

    default void onAnalysisExit(OnAnalysisExitAccess access) {}

    default void beforeUniverseBuilding(BeforeUniverseBuildingAccess access) {}

    default void beforeCompilation(BeforeCompilationAccess access) {}

    default void afterCompilation(AfterCompilationAccess access) {}

    default void beforeHeapLayout(BeforeHeapLayoutAccess access) {}

    default void afterHeapLayout(AfterHeapLayoutAccess access) {}

    default void beforeImageWrite(BeforeImageWriteAccess access) {}

    default void afterImageWrite(AfterImageWriteAccess access) {}

    /** Runs even if the build fails. */
    default void cleanup() {}

    interface FeatureAccess {
        /** Null if there is no such class. It is not initialized. */
        Class<?> findClassByName(String name);

        List<Path> getApplicationClassPath();

        List<Path> getApplicationModulePath();

        ClassLoader getApplicationClassLoader();
    }

    interface IsInConfigurationAccess extends FeatureAccess {}

    interface AfterRegistrationAccess extends FeatureAccess {}

    interface DuringSetupAccess extends FeatureAccess {
        /** The executable holds the function's result in place of each object that the program's statics lead to. */
        void registerObjectReplacer(Function<Object, Object> replacer);

        <T> void registerObjectReachabilityHandler(Consumer<T> handler, Class<T> type);
    }

    interface BeforeAnalysisAccess extends FeatureAccess {
        void registerAsUsed(Class<?> type);

        void registerAsInHeap(Class<?> type);

        void registerAsUnsafeAllocated(Class<?> type);

        void registerAsAccessed(Field field);

        void registerAsUnsafeAccessed(Field field);

        /** Calls the handler once, when the first of these classes, fields, methods or constructors is reached. */
        void registerReachabilityHandler(Consumer<DuringAnalysisAccess> handler, Object... elements);

        /** Calls the handler for each reached override, and for the method itself if that is reached. */
        void registerMethodOverrideReachabilityHandler(
                BiConsumer<DuringAnalysisAccess, Executable> handler, Executable method);

        /** Calls the handler for each reached subtype, the type itself included. */
        void registerSubtypeReachabilityHandler(BiConsumer<DuringAnalysisAccess, Class<?>> handler, Class<?> type);

        void registerClassInitializerReachabilityHandler(Consumer<DuringAnalysisAccess> handler, Class<?> type);

        void registerFieldValueTransformer(Field field, FieldValueTransformer transformer);
    }

    interface QueryReachabilityAccess extends FeatureAccess {
        boolean isReachable(Class<?> type);

        boolean isReachable(Field field);

        boolean isReachable(Executable method);

        Set<Class<?>> reachableSubtypes(Class<?> type);

        Set<Executable> reachableMethodOverrides(Executable method);
    }

    interface DuringAnalysisAccess extends BeforeAnalysisAccess, QueryReachabilityAccess {
        void requireAnalysisIteration();
    }

    interface AfterAnalysisAccess extends QueryReachabilityAccess {}

    interface OnAnalysisExitAccess extends FeatureAccess {}

    interface BeforeUniverseBuildingAccess extends FeatureAccess {}

    interface CompilationAccess extends FeatureAccess {
        long objectFieldOffset(Field field);

        void registerAsImmutable(Object object);

        void registerAsImmutable(Object root, Predicate<Object> includes);
    }

    interface BeforeCompilationAccess extends CompilationAccess {}

    interface AfterCompilationAccess extends CompilationAccess {}

    interface BeforeHeapLayoutAccess extends CompilationAccess {}

    interface AfterHeapLayoutAccess extends FeatureAccess {}

    interface BeforeImageWriteAccess extends FeatureAccess {}

    interface AfterImageWriteAccess extends FeatureAccess {
        Path getImagePath();
    }
}
