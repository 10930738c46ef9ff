//! The system properties that come from the VM and its options.

use vm::{Env, Handle, Known, Natives, Result, natives};

use crate::options::READ_ONLY;

pub(crate) const NATIVES: Natives =
    natives!("jdk/internal/util/SystemProps$Raw", [("vmProperties", "()[Ljava/lang/String;", vm_properties),]);

const SYSTEM_LIBRARIES: &str = "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib";

/// Names and values in turn. Of two with the same name, the library keeps the later.
fn vm_properties<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    const BOOT_LIBRARY_PATH: &str = "sun.boot.library.path";
    let options = crate::options();
    let library_path = match std::env::var("LD_LIBRARY_PATH") {
        Ok(path) if !options.building => format!("{path}:{SYSTEM_LIBRARIES}"),
        _ => SYSTEM_LIBRARIES.into(),
    };
    let defaults = [("java.class.path", ""), ("java.home", &options.java_home), ("java.library.path", &library_path)];
    let hosted = crate::process::surroundings().clone().unwrap_or_default().properties;
    let given = options.properties.iter().chain(&hosted).map(|(name, value)| (name.as_str(), value.as_str()));
    // `-D` adds to this path.
    let added = options.properties.iter().filter(|(name, _)| name == BOOT_LIBRARY_PATH);
    let boot_libraries = added.fold(format!("{}/lib", options.java_home), |path, (_, more)| path + ":" + more);
    let all = defaults.into_iter().chain(READ_ONLY).chain(given).chain([(BOOT_LIBRARY_PATH, &*boot_libraries)]);
    let words: Vec<&str> = all.flat_map(|(name, value)| [name, value]).collect();
    crate::reflect::new_array_of(env, Known::String.class(), &words, |env, word| env.new_string(word))
}
