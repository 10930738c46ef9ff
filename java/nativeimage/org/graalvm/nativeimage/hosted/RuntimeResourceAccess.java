package org.graalvm.nativeimage.hosted;

import goblet.nativeimage.AddedResources;
import goblet.nativeimage.Requests;
import java.util.Locale;

/** Names the resources that the program will read, and adds new ones to its class path. */
public final class RuntimeResourceAccess {
    private RuntimeResourceAccess() {}

    public static void addResource(Module module, String path) {
        Requests.resource(path);
    }

    public static void addResource(Module module, String path, byte[] contents) {
        AddedResources.add(path, contents);
    }

    public static void addResourceBundle(Module module, String baseName, Locale[] locales) {
        Requests.bundle(baseName);
    }

    public static void addResourceBundle(Module module, String baseName) {
        Requests.bundle(baseName);
    }
}
