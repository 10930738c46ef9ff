package org.graalvm.nativeimage.c.function;

import org.graalvm.word.PointerBase;

/** An address of machine code. */
public interface CodePointer extends PointerBase {}
