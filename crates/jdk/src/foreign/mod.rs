//! The foreign function API, and what it shares with [JNI](crate::jni): leaving Java for C, and coming back.
//!
//! The JDK's linker works out where each argument goes. The VM makes a stub from that plan for a downcall
//! ([`vm::c_calls`]). An upcall follows it as data. GraalVM's C interface uses the same stubs.

pub mod attachment;
pub(crate) mod c_interface;
pub(crate) mod crossing;
mod downcall;
mod plan;
mod upcall;

use vm::{Env, Natives, natives};

pub(crate) const NATIVES: &[Natives] = &[
    natives!("jdk/internal/vm/ForeignLinkerSupport", [("isSupported0", "()Z", |_: &mut Env| true)]),
    downcall::NATIVES,
    upcall::LINKER,
    upcall::STUBS,
];
