//! The foreign function API, and what it shares with [JNI](crate::jni): leaving Java for C, and coming back.
//!
//! The JDK's linker works out where each argument goes. goblet keeps that plan as data and follows it at each call, so
//! no code is generated for a signature.

pub(crate) mod crossing;
mod downcall;
mod plan;
mod upcall;

use vm::{Env, Natives, natives};

pub(crate) const NATIVES: &[Natives] = &[
    natives!("jdk/internal/vm/ForeignLinkerSupport", [("isSupported0", "()Z", |_: &mut Env| true)]),
    downcall::LINKER,
    downcall::NATIVES,
    upcall::LINKER,
    upcall::STUBS,
];
