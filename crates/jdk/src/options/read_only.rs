//! The system properties that `-D` does not change.

pub(crate) const READ_ONLY: [(&str, &str); 11] = [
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

pub(super) fn is_read_only(name: &str) -> bool {
    matches!(name, "jdk.boot.class.path.append" | "sun.java.command") || READ_ONLY.iter().any(|known| known.0 == name)
}

/// The value of one of these, such as `java.vm.name`.
pub fn vm_property(name: &str) -> &'static str {
    READ_ONLY.iter().find(|known| known.0 == name).expect("the VM sets it").1
}
