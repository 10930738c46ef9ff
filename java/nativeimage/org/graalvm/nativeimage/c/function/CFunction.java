package org.graalvm.nativeimage.c.function;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Makes a static native method a call of a C function. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface CFunction {
    String value() default "";

    Transition transition() default Transition.TO_NATIVE;

    /** Without a transition a call is faster, but no collection can start until it returns. */
    enum Transition { TO_NATIVE, NO_TRANSITION }
}
