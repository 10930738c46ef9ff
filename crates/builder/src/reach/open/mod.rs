//! Predicts what a program will run, and prepares it: loads and links its classes, resolves its constants, links its
//! call sites, and initializes the classes whose initializers no run could observe.
//!
//! - Whatever fails here is dropped, and the executable meets that failure itself if it gets there.
//! - What reflection calls is known from training (`trained.rs`), or else guessed (`declared.rs`).
//! - Every reachable method of the program is taken, and the JDK's in order of a static estimate of their chance to run
//!   (`flow.rs`). The budget for those grows with the number of JDK methods that the program calls, so a small program
//!   builds quickly.

mod accessors;
mod annotations;
mod call_sites;
mod declared;
mod fat_jar;
mod flow;
mod policy;
mod ranking;
mod reflective;
mod roots;
mod trained;

use vm::{Link, Method};

pub(crate) use self::call_sites::prerequisites as call_site_prerequisites;
use self::policy::OpenWorld;
pub(crate) use self::roots::{Guide, entry_points, predict};
pub(crate) use self::trained::Trained;
use super::analysis::Analysis;

pub(crate) type Prediction = Analysis<OpenWorld>;

/// Whether compiling a reachable method pays. An initializer runs once, so only its loops do.
pub(crate) fn is_worth_compiling(method: Link<Method>) -> bool {
    method.has_bytecode() && (method.name != "<clinit>" || flow::has_loop(&method.code))
}
