//! What a build remembers of its decisions, until it writes them into the inventory.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHashSet};
use vm::{Class, Link, world};

use crate::analysis::Causes;

/// Why a class was initialized, or was not.
pub(crate) struct Verdict {
    pub(crate) reason: String,
    pub(crate) needs: Option<Link<Class>>,
}

pub struct History {
    /// The classes with a lower [`Class::number`] are the boot's.
    pub(super) boot_end: u32,
    pub(super) initialized_by_boot: FxHashSet<Link<Class>>,
    pub(crate) causes: Causes,
    pub(crate) verdicts: FxHashMap<Link<Class>, Verdict>,
}

impl History {
    /// Call it as soon as the JDK has booted.
    pub(crate) fn after_boot() -> Self {
        Self {
            boot_end: world().class_count.load(Relaxed),
            initialized_by_boot: world().boot_loader().classes.iter().filter(|class| class.is_initialized()).collect(),
            causes: Causes::default(),
            verdicts: FxHashMap::default(),
        }
    }
}
