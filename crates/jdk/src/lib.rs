//! What the JDK's class library asks of a VM: native methods, boot and process state.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Start at [`run`], which is all that `java` does. A build and its executable share out the same steps.

mod boot;
mod clock;
mod invoke;
mod lang;
mod launch;
mod misc;
mod options;
mod os;
mod properties;
mod reflect;
pub mod resume;
pub mod sys;

use boot::options;
pub use boot::{BootError, boot, configure};
pub use launch::{Entry, Main, end, exit, load_main, run, run_main};
pub use options::{AssertionRule, AssertionScope, OptionError, Options};

/// Every native method. An image names them by their positions here.
const NATIVES: &[&[vm::Natives]] =
    &[lang::NATIVES, reflect::NATIVES, invoke::NATIVES, misc::NATIVES, os::NATIVES, resume::NATIVES];
