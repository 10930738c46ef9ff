package org.graalvm.nativeimage.hosted;

import goblet.nativeimage.Requests;

/** Gives the executable a system property, which its command line can override. */
public final class RuntimeSystemProperties {
    private RuntimeSystemProperties() {}

    public static void register(String name, String value) {
        Requests.property(name, value);
    }
}
