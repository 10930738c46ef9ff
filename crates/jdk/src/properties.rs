//! The system properties that come from the VM and its options.

use vm::{Env, Handle, Known, Natives, Result, natives};

pub(crate) const NATIVES: Natives =
    natives!("jdk/internal/util/SystemProps$Raw", [("vmProperties", "()[Ljava/lang/String;", vm_properties),]);

const SYSTEM_LIBRARIES: &str = "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib";

/// `-D` does not change these.
const READ_ONLY: [(&str, &str); 11] = [
    ("java.vm.info", "mixed mode"),
    ("java.vm.name", "goblet 64-Bit VM"),
    ("java.vm.specification.name", "Java Virtual Machine Specification"),
    ("java.vm.specification.vendor", "Oracle Corporation"),
    ("java.vm.specification.version", "25"),
    ("java.vm.vendor", "goblet"),
    ("java.vm.version", concat!("25+goblet-", env!("CARGO_PKG_VERSION"))),
    ("jdk.debug", "release"),
    ("sun.java.launcher", "SUN_STANDARD"),
    ("sun.management.compiler", "goblet JIT"),
    // The library reads this as the heap's maximum. `-XX:MaxDirectMemorySize` sets another.
    ("sun.nio.MaxDirectMemorySize", "-1"),
];

pub(crate) fn is_read_only(name: &str) -> bool {
    matches!(name, "jdk.boot.class.path.append" | "sun.java.command") || READ_ONLY.iter().any(|known| known.0 == name)
}

/// Names and values in turn. Of two with the same name, the library keeps the later.
fn vm_properties(env: &mut Env) -> Result<Handle> {
    const BOOT_LIBRARY_PATH: &str = "sun.boot.library.path";
    let options = crate::options();
    let library_path = match std::env::var("LD_LIBRARY_PATH") {
        Ok(path) if !options.building => format!("{path}:{SYSTEM_LIBRARIES}"),
        _ => SYSTEM_LIBRARIES.into(),
    };
    let defaults = [("java.class.path", ""), ("java.home", &options.java_home), ("java.library.path", &library_path)];
    let hosted = crate::resume::hosting::surroundings().clone().unwrap_or_default().properties;
    let given = options.properties.iter().chain(&hosted).map(|(name, value)| (name.as_str(), value.as_str()));
    // `-D` adds to this path.
    let added = options.properties.iter().filter(|(name, _)| name == BOOT_LIBRARY_PATH);
    let boot_libraries = added.fold(format!("{}/lib", options.java_home), |path, (_, more)| path + ":" + more);
    let all = defaults.into_iter().chain(READ_ONLY).chain(given).chain([(BOOT_LIBRARY_PATH, &*boot_libraries)]);
    let words: Vec<&str> = all.flat_map(|(name, value)| [name, value]).collect();
    crate::reflect::new_array_of(env, Known::String.class(), &words, |env, word| env.new_string(word))
}
