package org.graalvm.nativeimage.hosted;

import goblet.nativeimage.Phase;
import java.lang.invoke.MethodHandle;

/** Names the signatures of calls to and from C. goblet makes no code for a signature, so it needs none of them. */
public final class RuntimeForeignAccess {
    private RuntimeForeignAccess() {}

    public static void registerForDowncall(Object descriptor, Object... options) {
        Phase.requireBuilding();
    }

    public static void registerForUpcall(Object descriptor, Object... options) {
        Phase.requireBuilding();
    }

    public static void registerForDirectUpcall(MethodHandle target, Object descriptor, Object... options) {
        Phase.requireBuilding();
    }
}
