package com.oracle.svm.core.annotate;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Gives the target's name for a member, or a condition. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.CONSTRUCTOR, ElementType.FIELD})
public @interface TargetElement {
    String CONSTRUCTOR_NAME = "<init>";

    String name() default "";

    /** Each is a {@code BooleanSupplier}, or a {@code Predicate} of the target class. All must hold. */
    Class<?>[] onlyWith() default TargetClass.AlwaysIncluded.class;
}
