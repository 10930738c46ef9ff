//! The classes of AWT that are plain Java, such as `Rectangle` and `BufferedImage`.
//!
//! Each only has AWT's library look up its fields, for natives that goblet lacks. So programs that compute with shapes
//! or write pixels to a PNG file work, and drawing throws `UnsatisfiedLinkError`.

use vm::{Natives, natives, nothing};

macro_rules! without_lookups {
    ($($class:literal)*) => { &[$(natives!($class, [("initIDs", "()V", nothing)])),*] };
}

pub(crate) const NATIVES: &[Natives] = without_lookups! {
    "java/awt/Dimension"
    "java/awt/Insets"
    "java/awt/Toolkit"
    "java/awt/image/BufferedImage"
    "java/awt/image/ColorModel"
    "java/awt/image/IndexColorModel"
    "java/awt/image/Raster"
    "java/awt/image/SampleModel"
    "java/awt/image/SinglePixelPackedSampleModel"
    "sun/awt/image/ByteComponentRaster"
    "sun/awt/image/BytePackedRaster"
    "sun/awt/image/IntegerComponentRaster"
    "sun/awt/image/ShortComponentRaster"
    "sun/java2d/Disposer"
};
