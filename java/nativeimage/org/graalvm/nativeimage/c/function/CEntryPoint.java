package org.graalvm.nativeimage.c.function;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.function.BooleanSupplier;

/** Lets C call a static method. One of its parameters names the isolate to run in. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface CEntryPoint {
    String name() default "";

    String[] documentation() default "";

    /** A class with one static method, which turns an exception into a result. */
    Class<? extends ExceptionHandler> exceptionHandler() default FatalExceptionHandler.class;

    Builtin builtin() default Builtin.NO_BUILTIN;

    Class<? extends BooleanSupplier> include() default AlwaysIncluded.class;

    Publish publishAs() default Publish.SymbolAndHeader;

    interface ExceptionHandler {}

    /** Under goblet, the exception goes to the thread's handler of uncaught ones, and C gets zero. */
    final class FatalExceptionHandler implements ExceptionHandler {
        private FatalExceptionHandler() {}
    }

    final class AlwaysIncluded implements BooleanSupplier {
        public AlwaysIncluded() {}

        @Override
        public boolean getAsBoolean() { return true; }
    }

    final class NotIncludedAutomatically implements BooleanSupplier {
        public NotIncludedAutomatically() {}

        @Override
        public boolean getAsBoolean() { return false; }
    }

    enum Publish { NotPublished, SymbolOnly, SymbolAndHeader }

    enum Builtin {
        NO_BUILTIN, CREATE_ISOLATE, ATTACH_THREAD, GET_CURRENT_THREAD, GET_ISOLATE, DETACH_THREAD, TEAR_DOWN_ISOLATE
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.PARAMETER)
    @interface IsolateThreadContext {}

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.PARAMETER)
    @interface IsolateContext {}
}
