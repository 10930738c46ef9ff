package org.graalvm.nativeimage.hosted;

import goblet.nativeimage.Requests;

/** Names the interfaces of a proxy. Its class is made when the program asks for it. */
public final class RuntimeProxyCreation {
    private RuntimeProxyCreation() {}

    public static void register(Class<?>... interfaces) {
        Requests.classes(interfaces);
    }
}
