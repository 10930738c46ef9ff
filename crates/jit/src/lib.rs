//! Joins the VM and the compiler.
//!
//! A build compiles with a [`Compiler`] on each of its threads and places the records with [`link`]. A running VM
//! calls [`start`] once, and from then on this crate decides what to compile and installs it.
//!
//! This crate is internal to goblet: its API changes without notice.

mod code_cache;
mod driver;
mod eager;
mod exits;
mod ids;
pub mod link;
mod report;
mod resolve;
mod settings;
mod statistics;
mod tiers;
mod transcript;
mod view;

use std::sync::OnceLock;

pub use backend_x64::Level;
pub use code_cache::install;
pub use compiler::record::Record;
pub use compiler::vm::{LikelyTarget, ObjectId};
pub use driver::{Compiler, Failure};
pub use exits::{Exit, Exits};
pub use ids::{Identified, Linked};
pub use resolve::{resolve_ahead, resolve_quietly};
pub use settings::{Mode, Settings};
pub use statistics::Statistics;
pub use tiers::{Profiled, Training, stable_name};
pub use transcript::{Transcript, with_names};
pub use view::{Call, Handles, Objects, Oracle, View, is_trusted_final, select};

static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// Turns compilation on in a VM that was just created or resumed.
pub fn start(env: &vm::Env, settings: Settings) {
    let settings = SETTINGS.get_or_init(|| settings);
    if settings.perf_map {
        drop(code_cache::code_cache());
    }
    match settings.mode {
        Mode::Interpreted => {}
        Mode::Mixed => tiers::start(env),
        Mode::Compiled => eager::start(),
    }
}

/// The options of the running VM, unless they forbid compiling or it is a build's.
pub fn settings_for_compiling() -> Option<&'static Settings> {
    SETTINGS.get().filter(|settings| settings.mode != Mode::Interpreted)
}

fn settings() -> &'static Settings {
    SETTINGS.get().expect("the JIT has started")
}
