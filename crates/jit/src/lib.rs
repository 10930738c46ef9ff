//! Joins the VM and the compiler.
//!
//! A build compiles with a [`Compiler`] on each of its threads and places the records with [`link`]. A running VM
//! calls [`start`] once, and from then on this crate decides what to compile and installs it.
//!
//! `view` answers the compiler's questions, `link` turns a record into code and tables for both the build and the
//! running VM, and `tiers` decides what to compile: start there. `settings.rs` lists the switches that dump, verify and
//! bisect.
//!
//! - A hot method is compiled twice: first with counters, then with speculations based on them. The interpreter stays
//!   simple, and an image's code, which counts nothing, joins the same path once sampling finds it hot.
//! - Optimized code guards a speculation from a profile, and calls `Deoptimize` if the guard fails. A fact of the class
//!   hierarchy or the target of a call site is a dependency instead, whose change invalidates the code. See
//!   `deoptimization/`.
//! - All code lists the methods that it has inlined, and is invalidated if one is redefined. So the JIT's code keeps
//!   the interpreter's values alive at all its calls and polls, and an image's at those that `builder/src/compile/`
//!   chooses.
//! - An image's code has no dependency, so nothing that a program loads can break it.
//! - A call's profile has rows for a few classes, and then for the methods that all other classes select. So a method
//!   that many classes inherit is inlined behind one comparison.
//! - A method is optimized only after its callees in an image have profiles too, since it will inline them.
//! - A build's training is the first tier without the second: `tiers/training.rs` saves and loads the same counters.
//! - The compiler's thread runs in native state, except for each look at an object. It never delays a
//!   collection.
//! - Direct calls in the JIT's code are patched when the callee gets new code. Nothing lists the calls in an image, so
//!   there the old code's first instruction becomes a jump, while the world is stopped. That copies one page.
//! - A frame of the program that stays in an image's code is deoptimized at the poll of a loop, and the interpreter
//!   enters new code from there. Only a loop that is certain to be short has no poll.
//! - A mutable call site's target is a constant until the site has changed a dozen times
//!   (`parse/call_sites.rs`).
//!
//! This crate is internal to goblet: its API changes without notice.

mod code_cache;
mod deoptimization;
mod driver;
mod eager;
mod ids;
pub mod link;
mod report;
mod resolve;
mod settings;
mod statistics;
mod tiering;
mod tiers;
mod transcript;
mod view;

pub use code_cache::{install, interpret_calls, trampoline_to};
pub use compiler::record::Record;
pub use compiler::vm::{LikelyTarget, ObjectId};
pub use deoptimization::{
    Deoptimizable, Materializer, Owner, StoppedFrame, deoptimize_frames, fill_reserve, invalidate,
};
pub use driver::{Compiler, Failure};
pub use ids::{Identified, Linked};
pub use report::report_statistics;
pub use resolve::{resolve_ahead, resolve_quietly};
pub use settings::{Mode, Settings};
pub use statistics::Statistics;
pub use tiers::sampling::compiling_guest;
pub use tiers::{Profiled, Training, max_compiler_threads, stable_name};
pub use transcript::{Transcript, with_names};
pub use view::{Call, Handles, Objects, Oracle, View, is_trusted_final, select};

/// What an isolate is given so that it can compile. It does nothing until [`start`].
pub struct Jit;

impl vm::Component for Settings {}

/// Turns compilation on in a VM that was just created or resumed.
pub fn start(env: &vm::Env, settings: Settings) {
    assert!(env.isolate().config.extensions.tiering.is_some(), "the isolate was made without `Jit`");
    let settings = env.isolate().add_state(settings);
    vm::dependencies::set_deoptimizer(&Jit);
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
    vm::isolate().existing_state::<Settings>().filter(|settings| settings.mode != Mode::Interpreted)
}

fn settings() -> &'static Settings {
    vm::isolate().existing_state().expect("the JIT has started")
}
