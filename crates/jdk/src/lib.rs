//! What the JDK's class library asks of a VM: native methods, boot and process state.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Start at [`run`], which is all that `java` does. A build and its executable share out the same steps.

mod boot;
mod boot_classes;
mod clock;
pub mod closed_world;
mod foreign;
mod invoke;
mod jni;
mod lang;
mod launch;
mod management;
mod misc;
mod options;
mod os;
mod properties;
mod query;
mod reflect;
pub mod resume;
pub mod sys;

use boot::options;
pub use boot::{BootError, boot, configure};
pub use launch::{Entry, Main, end, exit, load_main, run, run_main};
pub use misc::signal::start_dispatcher as start_signal_dispatcher;
pub use options::{AssertionRule, AssertionScope, OPTIONS_FROM_ARGUMENTS, OptionError, Options};
pub use query::Query;
pub use reflect::{field_of, method_of};

/// Every native method. An image names them by their positions here.
const NATIVES: &[&[vm::Natives]] = &[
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
    const IN_SOME_UPDATES: [&str; 3] = ["istty", "supportPendingSignals0", "ttyStatus"];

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
