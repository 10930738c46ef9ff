//! `jdk.internal.util.SystemProps.Raw`: the properties that come from the platform.

use vm::{Env, Handle, Known, Natives, Result, natives};

use crate::sys::platform::Platform;

const CLASS: &str = "jdk/internal/util/SystemProps$Raw";

pub(super) const NATIVES: Natives =
    natives!(CLASS, [("platformProperties", "()[Ljava/lang/String;", platform_properties)]);

fn platform_properties(env: &mut Env) -> Result<Handle> {
    let platform = match (vm::vm().config.building, crate::resume::hosting::surroundings().is_some()) {
        (false, _) => Platform::current(),
        (true, false) => Ok(Platform::neutral()),
        // What the library derives from a locale would stay in the image.
        (true, true) => Platform::current().map(|real| Platform { locales: Platform::neutral().locales, ..real }),
    };
    let platform = platform
        .map_err(|error| env.throw("java/lang/Error", format!("cannot find the working directory: {error}")))?;
    let class = env.boot_class(CLASS)?;
    let mut slots = vec![None; env.static_field(class, "FIXED_LENGTH").int() as usize];
    for (name, value) in platform.slots() {
        let index = env.static_field(class, &format!("_{name}_NDX")).int();
        slots[index as usize] = Some(env.new_string(value)?);
    }
    env.new_object_array(Known::String.class(), &slots)
}
