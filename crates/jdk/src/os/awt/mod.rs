//! Headless AWT, whose natives are those of the JDK's own C [`libraries`].
//!
//! The libraries are loaded when one of their natives is first called, and not when Java code asks for them. So
//! geometry, the pixels of a `BufferedImage` and PNG files need none, and work in a build and in a static executable.

pub(crate) mod libraries;

use vm::{Env, Handle, Natives, Result, Value, natives, nothing};

use crate::jni;

macro_rules! natives_with {
    (deferred: $($deferred:literal)*; unused: $($unused:literal)*; $($table:expr),*) => {
        /// Plain Java classes whose `initIDs` has the C code look up their members. That waits until it is loaded.
        const DEFERRED: &[&str] = &[$($deferred),*];

        pub(crate) const NATIVES: &[Natives] = &[
            $(natives!($deferred, [("initIDs", "()V", nothing)]),)*
            $(natives!($unused, [("initIDs", "()V", nothing)]),)*
            $($table),*
        ];
    };
}

natives_with! {
    deferred:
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
        "sun/java2d/Disposer";
    // Only windows need what these look up.
    unused:
        "java/awt/Dimension"
        "java/awt/Insets"
        "java/awt/Toolkit";
    DISPLAY, FONTS
}

/// As in a JDK that was built without X11, `DISPLAY` does not count.
const DISPLAY: Natives = natives!(
    "sun/awt/PlatformGraphicsInfo",
    [
        ("getDefaultHeadlessProperty", "()Z", |_: &mut Env| true),
        ("getDefaultHeadlessMessage", "()Ljava/lang/String;", |env: &mut Env<'s>| env.new_string(
            "\nThis program performed an operation that requires a display, which goblet does not support."
        )),
    ]
);

const FONT_CONFIG_MANAGER: &str = "sun/font/FontConfigManager";
const GET_FONT_CONFIG: &str =
    "(Ljava/lang/String;Lsun/font/FontConfigManager$FontConfigInfo;[Lsun/font/FontConfigManager$FcCompFont;Z)V";
const FONTS: Natives = natives!(FONT_CONFIG_MANAGER, [("getFontConfig", GET_FONT_CONFIG, get_font_config)]);

/// Calls the library's native, and warns if that finds no font. The JDK's exception comes later and names no remedy,
/// and some libraries swallow it and guess the size of their text.
fn get_font_config(env: &mut Env, locale: Handle, info: Handle, fonts: Handle, fallbacks: bool) -> Result<()> {
    let library = libraries::base(env)?;
    let class = env.boot_class(FONT_CONFIG_MANAGER)?;
    let method = env.method(class, "getFontConfig", GET_FONT_CONFIG)?;
    let arguments: [Value; 4] = [locale.into(), info.into(), fonts.into(), fallbacks.into()];
    jni::call_in(env, library, method, &arguments)?;
    let is_found = |font: Handle| {
        font.class().field_named("firstFont").is_none_or(|field| env.field(Some(font), field).object().is_some())
    };
    if !(0..fonts.length()).filter_map(|index| env.element(fonts, index)).any(is_found) {
        eprintln!(
            "warning: this program uses fonts, and the machine has none\n  \
             cause: `libfontconfig.so.1` is missing, or lists no font\n  \
             hint: install fontconfig and a font, such as Debian's `fontconfig` and `fonts-dejavu-core`"
        );
    }
    Ok(())
}
