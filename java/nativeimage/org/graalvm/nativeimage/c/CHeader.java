package org.graalvm.nativeimage.c;

import java.io.PrintWriter;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;

/** Declares entry points in another header than that of the library. */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
public @interface CHeader {
    Class<? extends Header> value();

    interface Header {
        String name();

        default List<Class<? extends Header>> dependsOn() { return List.of(); }
        default void writePreamble(PrintWriter writer) {}
    }
}
