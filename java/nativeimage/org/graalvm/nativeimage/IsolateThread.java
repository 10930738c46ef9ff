package org.graalvm.nativeimage;

import org.graalvm.nativeimage.c.struct.CStruct;
import org.graalvm.word.PointerBase;

/** A thread, as one isolate knows it. */
@CStruct(value = "graal_isolatethread_t", isIncomplete = true)
public interface IsolateThread extends PointerBase {}
