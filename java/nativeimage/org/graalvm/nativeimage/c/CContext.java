package org.graalvm.nativeimage.c;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;

/** Says how the C compiler finds the declarations that this class and those inside it name. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface CContext {
    Class<? extends Directives> value();

    interface Directives {
        default boolean isInConfiguration() { return true; }
        default List<String> getHeaderFiles() { return List.of(); }
        default List<String> getMacroDefinitions() { return List.of(); }
        default List<String> getOptions() { return List.of(); }
        default List<String> getLibraries() { return List.of(); }
        default List<String> getLibraryPaths() { return List.of(); }
    }
}
