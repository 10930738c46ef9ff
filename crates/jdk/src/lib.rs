//! What the JDK's class library asks of a VM: native methods, boot and process state.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Start at [`run`], which is all that `java` does. A build and its executable share out the same steps.
//!
//! # Boot and the language
//!
//! Start at `launch.rs`, which does what `java` does, then `boot.rs`. `lang/`, `reflect/`, `misc/` and `invoke.rs` hold
//! the natives, in one table for each Java class. A test checks every table against the JDK.
//!
//! - A table may also replace a method that has bytecode. That is how thread identifiers and performance counters stay
//!   in the heap: the library would keep them at addresses, which an image cannot hold.
//! - A build sees one processor, a fixed salt for `Set.of` and no signals, so its heap does not depend on its machine.
//! - A static field is an element of an ordinary array, so `Unsafe` has one kind of base.
//! - A reflective object names a member by its class and its slot there. It holds no link, and keeps the class loaded.
//! - A signal handler only sets a bit. The thread that calls Java for it joins the VM at the first signal.
//!
//! # The operating system and C
//!
//! `sys/` wraps the system calls and knows no Java. `os/` holds the natives on top of it, and `management/` those of
//! the beans. `foreign/` and `jni/` call C libraries; start at `foreign/crossing.rs`.
//!
//! - `sys/` calls only functions that glibc 2.17 has, and falls back where a kernel of that age lacks a system call.
//! - A call that can block runs in native state, on native memory. zlib alone works on arrays in place, since it never
//!   blocks.
//! - Only `sys/` tells embedded files from real ones, so every native serves both. An embedded file's descriptor is a
//!   number that the kernel never gives out: it can stay open in an image, and a call that nothing serves fails instead
//!   of touching another file. What an embedded folder lacks may be read beside the executable (`sys/beside.rs`).
//! - Where an executable trusts the machine, its `cacerts` reads as the machine's PEM bundle, made into a key store.
//!   The JDK's own trust code runs unchanged.
//! - The JDK's native libraries are never loaded. Their names resolve to constant handles, which an image can hold.
//! - No code is generated for a C signature. `target::host::c_abi` has one routine that calls and one that is called, and
//!   both move a block of registers.
//! - JNI's pending exception lives beside the C frames, not in the thread, so the runtime never runs with one pending.
//! - A thread that holds a critical array reaches no safepoint. That pins the array with no help from the collector.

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
