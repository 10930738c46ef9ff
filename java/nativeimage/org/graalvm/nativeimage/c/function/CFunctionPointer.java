package org.graalvm.nativeimage.c.function;

/** The address of a C function. */
public interface CFunctionPointer extends CodePointer, RelocatedPointer {}
