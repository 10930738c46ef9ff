//! `jdk.internal.util.SystemProps.Raw`: the properties that come from the platform.

use vm::bindings::{StaticField, raw_properties};
use vm::{Env, Handle, Known, Natives, Result, natives};

use crate::sys::locale::Locales;
use crate::sys::platform::Platform;

const CLASS: &str = "jdk/internal/util/SystemProps$Raw";

pub(super) const NATIVES: Natives =
    natives!(CLASS, [("platformProperties", "()[Ljava/lang/String;", platform_properties)]);

fn platform_properties<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let platform = match (vm::isolate().config.building, crate::process::surroundings().is_some()) {
        (false, _) => Platform::current(),
        (true, false) => Ok(Platform::neutral()),
        // What the library derives from a locale would stay in the image.
        (true, true) => Platform::current().map(|real| Platform { locales: Platform::neutral().locales, ..real }),
    };
    let platform = platform
        .map_err(|error| env.throw("java/lang/Error", format!("cannot find the working directory: {error}")))?;
    let mut values = vec![None; raw_properties::FIXED_LENGTH.get(env) as usize];
    for (slot, value) in slots(&platform) {
        let index = slot.get(env);
        values[index as usize] = Some(env.new_string(value)?);
    }
    env.new_object_array(Known::String.class(), &values)
}

/// Each value, with the constant that holds its index in the array.
fn slots(platform: &Platform) -> impl Iterator<Item = (StaticField<i32>, &str)> {
    let Locales { display, format, encoding } = platform.locales;
    let always = [
        (raw_properties::DISPLAY_LANGUAGE_NDX, &*display.language),
        (raw_properties::FILE_SEPARATOR_NDX, "/"),
        (raw_properties::FORMAT_LANGUAGE_NDX, &format.language),
        (raw_properties::JAVA_IO_TMPDIR_NDX, "/tmp"),
        (raw_properties::LINE_SEPARATOR_NDX, "\n"),
        (raw_properties::NATIVE_ENCODING_NDX, encoding),
        (raw_properties::OS_ARCH_NDX, crate::options().architecture.java_name()),
        (raw_properties::OS_NAME_NDX, &platform.os_name),
        (raw_properties::OS_VERSION_NDX, &platform.os_version),
        (raw_properties::PATH_SEPARATOR_NDX, ":"),
        (raw_properties::SUN_ARCH_DATA_MODEL_NDX, "64"),
        (raw_properties::SUN_CPU_ENDIAN_NDX, "little"),
        (raw_properties::SUN_IO_UNICODE_ENCODING_NDX, "UnicodeLittle"),
        (raw_properties::SUN_JNU_ENCODING_NDX, encoding),
        (raw_properties::USER_DIR_NDX, &platform.user_dir),
        (raw_properties::USER_HOME_NDX, &platform.user_home),
        (raw_properties::USER_NAME_NDX, &platform.user_name),
    ];
    let optional = [
        (raw_properties::DISPLAY_COUNTRY_NDX, display.country.as_deref()),
        (raw_properties::DISPLAY_SCRIPT_NDX, display.script),
        (raw_properties::DISPLAY_VARIANT_NDX, display.variant),
        (raw_properties::FORMAT_COUNTRY_NDX, format.country.as_deref()),
        (raw_properties::FORMAT_SCRIPT_NDX, format.script),
        (raw_properties::FORMAT_VARIANT_NDX, format.variant),
    ];
    always.into_iter().chain(optional.into_iter().filter_map(|(slot, value)| Some((slot, value?))))
}
