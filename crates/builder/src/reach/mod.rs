//! Finds what a program can run, by rapid type analysis of the VM's metadata.
//!
//! Start at `analysis.rs`, which has the rules: a reachable method is scanned (`scan.rs`), and a dispatched call
//! reaches what it selects in each instantiated class. A [`Policy`](policy::Policy) supplies what differs between the
//! two uses:
//!
//! | | `open/` | `closed/` |
//! |---|---|---|
//! | Question | What is worth preparing and compiling? | Which files can a run need? |
//! | A miss | Costs speed, since the executable can load, interpret and compile | Is an error at run time |
//! | Methods | The likeliest first, and the JDK's up to a budget | All, with every path |
//! | Constants | Resolved by the VM, which loads classes, links call sites and runs initializers | Looked up by name, and no Java runs |
//! | Runs | In every build, before compilation | For `--closed-world`, after the snapshot |
//!
//! The order of the work depends only on the program, so the same inputs give the same bytes.

mod analysis;
mod causes;
pub(crate) mod closed;
mod objects;
mod open;
mod policy;
mod scan;
mod services;
mod types;
mod worklist;

pub(crate) use self::causes::{Cause, Causes, How};
pub(crate) use self::open::{
    Guide, Prediction, Trained, call_site_prerequisites, entry_points, is_worth_compiling, predict,
};
pub(crate) use self::types::Types;
