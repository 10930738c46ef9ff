package com.oracle.truffle.api.nodes;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

@Retention(RetentionPolicy.RUNTIME)
public @interface ExplodeLoop {
    LoopExplosionKind kind() default LoopExplosionKind.FULL_UNROLL_UNTIL_RETURN;

    enum LoopExplosionKind { FULL_UNROLL, FULL_UNROLL_UNTIL_RETURN }
}
