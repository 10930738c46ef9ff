package com.oracle.truffle.api;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

public class CompilerDirectives {
    public static final double SLOWPATH_PROBABILITY = 0.0001;
    public static final double FASTPATH_PROBABILITY = 1 - SLOWPATH_PROBABILITY;
    public static native boolean inCompiledCode();
    public static native boolean inInterpreter();
    public static native boolean injectBranchProbability(double probability, boolean condition);
    public static native boolean isPartialEvaluationConstant(Object value);
    public static native void materialize(Object object);
    public static native void transferToInterpreter();
    public static native void transferToInterpreterAndInvalidate();

    @Retention(RetentionPolicy.RUNTIME)
    public @interface CompilationFinal {
        int dimensions() default -1;
    }

    @Retention(RetentionPolicy.RUNTIME)
    public @interface TruffleBoundary {}
}
