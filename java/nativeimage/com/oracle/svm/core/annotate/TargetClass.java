package com.oracle.svm.core.annotate;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

/** Makes a class a list of changes to another, its target. Wherever code names it, the target is meant. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface TargetClass {
    Class<?> value() default TargetClass.class;

    String className() default "";

    Class<? extends Function<TargetClass, String>> classNameProvider() default NoClassNameProvider.class;

    /** Simple names that lead from the named class to the target. */
    String[] innerClass() default {};

    Class<? extends Supplier<ClassLoader>> classLoader() default NoClassLoaderProvider.class;

    /** Each is a {@code BooleanSupplier}, or a {@code Predicate} of the target's name. All must hold. */
    Class<?>[] onlyWith() default AlwaysIncluded.class;

    interface NoClassNameProvider extends Function<TargetClass, String> {}

    interface NoClassLoaderProvider extends Supplier<ClassLoader> {}

    class AlwaysIncluded implements BooleanSupplier {
        @Override
        public boolean getAsBoolean() {
            return true;
        }
    }
}
