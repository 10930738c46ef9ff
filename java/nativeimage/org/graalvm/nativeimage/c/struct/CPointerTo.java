package org.graalvm.nativeimage.c.struct;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.graalvm.word.WordBase;

/** Makes a word type a pointer to another one, or to a C type. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface CPointerTo {
    Class<? extends WordBase> value() default WordBase.class;

    String nameOfCType() default "";
}
