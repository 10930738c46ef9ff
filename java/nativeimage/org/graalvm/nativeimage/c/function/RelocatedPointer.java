package org.graalvm.nativeimage.c.function;

import org.graalvm.word.ComparableWord;

/** An address that is only known at run time. */
public interface RelocatedPointer extends ComparableWord {}
