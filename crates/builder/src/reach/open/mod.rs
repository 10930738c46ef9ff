//! Predicts what a program will run, and prepares it: loads and links its classes, resolves its constants, links its
//! call sites, and initializes the classes whose initializers no run could observe.
//!
//! - Whatever fails here is dropped, and the executable meets that failure itself if it gets there.
//! - Every reachable method of the program is taken, and the JDK's in order of a static estimate of their chance to run
//!   (`flow.rs`). The budget for those grows with the number of JDK methods that the program calls, so a small program
//!   builds quickly.

mod call_sites;
mod fat_jar;
mod flow;
mod policy;
mod reflective;
mod roots;
mod trained;

use rustc_hash::FxHashMap;
use vm::{Link, Method};

pub(crate) use self::call_sites::prerequisites as call_site_prerequisites;
use self::policy::OpenWorld;
pub(crate) use self::roots::{entry_points, predict};
pub(crate) use self::trained::Trained;
use super::analysis::Analysis;

pub(crate) type Prediction = Analysis<OpenWorld>;

impl Prediction {
    /// `first`, then the other reachable methods by class, since a class's methods tend to run together.
    pub(crate) fn in_layout_order(&self, first: &[Link<Method>]) -> Vec<Link<Method>> {
        let (mut ranks, mut rest) = (FxHashMap::default(), self.reachable().to_vec());
        rest.retain(|method| !self.policy.rehearsed.contains(method));
        rest.iter().enumerate().for_each(|(rank, method)| _ = ranks.entry(method.holder).or_insert(rank));
        rest.sort_by_key(|method| ranks[&method.holder]);
        [first, &rest].concat()
    }
}

/// Whether compiling a reachable method pays. An initializer runs once, so only its loops do.
pub(crate) fn is_worth_compiling(method: Link<Method>) -> bool {
    method.has_bytecode() && (method.name != "<clinit>" || flow::has_loop(&method.code))
}
