package goblet.nativeimage;

import org.graalvm.nativeimage.ImageInfo;

/** Where code is running. The fields are final so that the compiler folds them. */
public final class Phase {
    private static final String CODE = System.getProperty(ImageInfo.PROPERTY_IMAGE_CODE_KEY);

    public static final boolean IN_IMAGE = CODE != null;

    public static final boolean IS_LIBRARY = ImageInfo.PROPERTY_IMAGE_KIND_VALUE_SHARED_LIBRARY
            .equals(System.getProperty(ImageInfo.PROPERTY_IMAGE_KIND_KEY));

    /** The builder makes this false while it analyzes, and for good once the program's part in the build is over. */
    public static final boolean BUILDING = ImageInfo.PROPERTY_IMAGE_CODE_VALUE_BUILDTIME.equals(CODE);

    private Phase() {}

    public static void requireBuilding() {
        if (!BUILDING) {
            throw new IllegalStateException("this can only be called while an executable is built");
        }
    }
}
