//! The list of all tables of natives.

use crate::{closed_world, foreign, invoke, lang, management, misc, os, reflect, resume};

/// Every native method. An image names them by their positions here.
pub(super) const NATIVES: &[&[vm::Natives]] = &[
    lang::NATIVES,
    reflect::NATIVES,
    invoke::NATIVES,
    misc::NATIVES,
    os::NATIVES,
    os::awt::NATIVES,
    management::NATIVES,
    foreign::NATIVES,
    resume::NATIVES,
    closed_world::NATIVES,
];

#[cfg(test)]
mod tests {
    use classfile::ClassFile;

    /// The natives that only some updates of JDK 25 have.
    const IN_SOME_UPDATES: [&str; 5] = ["endAOTRecording", "get0", "istty", "supportPendingSignals0", "ttyStatus"];

    /// A mistyped name or descriptor would otherwise show only when a program first calls that method.
    #[test]
    fn every_native_names_a_method_of_the_jdk() {
        let image = classpath::Jdk::find(None).unwrap().open_image().unwrap();
        for table in super::NATIVES.iter().copied().flatten() {
            let (_, bytes) = image.class_bytes(table.class.as_bytes()).unwrap_or_else(|| panic!("no {}", table.class));
            let class = ClassFile::parse_trusted(&bytes).unwrap();
            for native in table.methods.iter().filter(|native| !IN_SOME_UPDATES.contains(&native.name)) {
                let wanted = (native.name.as_bytes(), native.descriptor.as_bytes());
                let found = class.methods.iter().any(|method| (method.name, method.descriptor) == wanted);
                assert!(found, "no {}.{}{}", table.class, native.name, native.descriptor);
            }
        }
    }
}
