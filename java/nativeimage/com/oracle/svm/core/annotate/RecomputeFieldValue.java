package com.oracle.svm.core.annotate;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Gives a field another value in the executable than it had in the build. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.FIELD)
public @interface RecomputeFieldValue {
    enum Kind {
        None,
        Reset,
        NewInstance,
        NewInstanceWhenNotNull,
        FromAlias,
        FieldOffset,
        StaticFieldBase,
        ArrayBaseOffset,
        ArrayIndexScale,
        ArrayIndexShift,
        AtomicFieldUpdaterOffset,
        TranslateFieldOffset,
        Manual,
        Custom,
    }

    Kind kind();

    Class<?> declClass() default RecomputeFieldValue.class;

    String declClassName() default "";

    String name() default "";

    boolean isFinal() default false;
}
