//! Records what an executable holds, and why, for `goblet inspect`.

mod classes;
mod files;
mod notices;

use rustc_hash::FxHashMap;
use vm::{Class, Link};

pub(crate) use self::classes::record_classes;
pub(crate) use self::files::record_files;
use crate::boot::BootClasses;
use crate::initialize::Verdict;
use crate::reach::Causes;

/// The reasons that the stages give for what they did.
pub(crate) struct History<'a> {
    pub(crate) boot: BootClasses,
    pub(crate) causes: &'a Causes,
    pub(crate) verdicts: FxHashMap<Link<Class>, Verdict>,
}
