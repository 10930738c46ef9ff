//! What the JDK's class library asks of a VM: native methods, boot and process state.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Start at [`run`], which is all that `java` does. A build and its executable share out the same steps.
//!
//! # Layers
//!
//! A module uses only those that are listed before it.
//!
//! 1. `sys`: system calls and C libraries. It knows no Java.
//! 2. `options`: the options of `java` that shape a VM.
//! 3. `process`, `closed_world`: what natives share. Attached threads, signals, thread dumps, the file that tools find
//!    the VM by, and what a closed world left out.
//! 4. `reflect`, `invoke`, `lang`, `misc`: the natives of the language.
//! 5. `foreign`, `jni`: calls of C and from C. Start at `foreign/crossing.rs`.
//! 6. `os`, `management`: the natives of files, sockets, processes and the management beans.
//! 7. `resume`: hands a booted JDK from a build to its executable.
//! 8. `launch`: boots the JDK with all these natives, and runs `main`.
//!
//! # Boot and the language
//!
//! Natives stand in one table for each Java class, and a test checks every table against the JDK. The fields and
//! methods that they use are declared in [`vm::bindings`], and [`boot`] refuses a JDK that lacks one.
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
//! - `sys/` calls only functions that glibc 2.17 has, and falls back where a kernel of that age lacks a system call.
//! - A call that can block runs in native state, on native memory. zlib alone works on arrays in place, since it never
//!   blocks.
//! - Only `sys/` tells embedded files from real ones, so every native serves both. An embedded file's descriptor is a
//!   number that the kernel never gives out: it can stay open in an image, and a call that nothing serves fails instead
//!   of touching another file. What an embedded folder lacks may be read beside the executable (`sys/beside.rs`).
//! - An image holds only paths under `/.goblet`. The program's jars also show in the executable's folder
//!   (`sys/installed.rs`), and code sources and resources lead there (`os/loader/url_class_path.rs`).
//! - Where an executable trusts the machine, its `cacerts` reads as the machine's PEM bundle, made into a key store.
//!   The JDK's own trust code runs unchanged.
//! - The names of the JDK's native libraries resolve to constant handles, which an image can hold. Only those of
//!   headless AWT are ever loaded: by the first call of one of their natives, and never in a build (`os/awt`).
//! - No code is generated for a C signature. `target::host::c_abi` has one routine that calls and one that is called,
//!   and both move a block of registers.
//! - JNI's pending exception lives beside the C frames, not in the thread, so the runtime never runs with one pending.
//! - A thread that holds a critical array reaches no safepoint. That pins the array with no help from the collector.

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
mod process;
mod reflect;
pub mod resume;
pub mod sys;

pub use foreign::attachment;
pub use foreign::c_interface::refuse_in_build;
pub use foreign::crossing::{call_in, from_c};
pub use jni::{is_jni_version, jni_interfaces, set_native_prefixes};
pub use lang::system::exit;
pub use launch::{
    BootError, Entry, Main, append_to_boot_class_path, boot, configure, dry_run, end, load_main, run, run_main,
    run_main_as_guest,
};
pub use management::{POOL_NAMES, is_containerized};
pub use options::{
    AssertionRule, AssertionScope, Flag, FlagOrigin, FlagValue, OPTIONS_FROM_ARGUMENTS, OptionError, Options, Query,
    is_for_a_tool, options, parse_size, vm_property, with_process_id,
};
pub use os::awt::libraries::AWT_LIBRARIES;
pub use os::heap_dump::{report as report_heap_dump, write as write_heap_dump};
pub use os::native_image::NATIVES as NATIVE_IMAGE_NATIVES;
pub use process::adopt;
pub use process::signal::{QuitHandler, start_dispatcher as start_signal_dispatcher};
pub use process::thread_dump::{ThreadDump, module_of, print_threads};
pub use reflect::{field_of, method_of, new_array_of, new_constructor, new_field, new_method};
