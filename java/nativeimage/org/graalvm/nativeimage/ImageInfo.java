package org.graalvm.nativeimage;

import goblet.nativeimage.Phase;

/** Tells code whether it runs in a build, in an executable, or in neither. */
public final class ImageInfo {
    public static final String PROPERTY_NATIVE_IMAGE_PREFIX = "org.graalvm.nativeimage.";
    public static final String PROPERTY_IMAGE_CODE_KEY = PROPERTY_NATIVE_IMAGE_PREFIX + "imagecode";
    public static final String PROPERTY_IMAGE_CODE_VALUE_BUILDTIME = "buildtime";
    public static final String PROPERTY_IMAGE_CODE_VALUE_RUNTIME = "runtime";
    public static final String PROPERTY_IMAGE_KIND_KEY = PROPERTY_NATIVE_IMAGE_PREFIX + "kind";
    public static final String PROPERTY_IMAGE_KIND_VALUE_SHARED_LIBRARY = "shared";
    public static final String PROPERTY_IMAGE_KIND_VALUE_EXECUTABLE = "executable";

    private ImageInfo() {}

    public static boolean inImageCode() {
        return Phase.IN_IMAGE;
    }

    public static boolean inImageRuntimeCode() {
        return Phase.IN_IMAGE && !Phase.BUILDING;
    }

    public static boolean inImageBuildtimeCode() {
        return Phase.BUILDING;
    }

    public static boolean isExecutable() {
        return Phase.IN_IMAGE && !Phase.IS_LIBRARY;
    }

    public static boolean isSharedLibrary() {
        return Phase.IS_LIBRARY;
    }
}
