package org.graalvm.nativeimage;

import org.graalvm.word.ComparableWord;

/** A word by which C or another isolate can name an object. */
public interface ObjectHandle extends ComparableWord {}
