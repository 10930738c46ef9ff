//! Orders the code of an image, so that what runs together shares pages.
//!
//! ```text
//! start-up | hot in training | the rest that training ran | near | likely || unlikely
//! ```
//!
//! The last three parts are in the order of their packages, since a run uses some of those much and others not at all.
//! The last one is compressed. Without training it is empty, since no estimate keeps a short run out of it.

use rustc_hash::{FxHashMap, FxHashSet};
use vm::meta::Building;
use vm::{Class, Env, Link, Method};

use super::Compiled;
use crate::options::Packing;
use crate::reach::Prediction;

/// How many of the likeliest methods are near. Beside those that training ran, half as many are.
const NEAR: usize = 12_000;
/// The code of so few methods is not worth compressing.
const FEW: usize = 1000;

/// The reachable methods by their chance to run: those that training ran, in its order, and then as they rank.
#[derive(Default)]
pub(crate) struct Outlook {
    methods: Vec<Link<Method>>,
    /// Whether a run is expected to call no others.
    pub(crate) is_complete: bool,
    /// The classes whose members reflection is expected to use.
    pub(crate) reflected: Vec<Link<Class>>,
    /// Where each part ends.
    trained: usize,
    near: usize,
    likely: usize,
}

impl Outlook {
    pub(super) fn new(env: &mut Env, analysis: &Prediction, trained: &[Link<Method>]) -> Self {
        let known: FxHashSet<_> = trained.iter().collect();
        let others = analysis.ranked(env).into_iter().filter(|method| !known.contains(method));
        let methods: Vec<_> = trained.iter().copied().chain(others).collect();
        let near = methods.len().min(if trained.is_empty() { NEAR } else { trained.len() + NEAR / 2 });
        let reflected = analysis.reflected_classes(&methods[..near]);
        // A guest program decides what of a language runs, and partial evaluation reads its bytecode.
        let is_language = methods.iter().any(|&method| truffle::host::is_interpreter(method));
        let is_complete = !is_language && (analysis.is_complete() || !trained.is_empty());
        let likely = if trained.is_empty() || is_language { methods.len() } else { near };
        Self { methods, is_complete, reflected, trained: trained.len(), near, likely }
    }

    /// Those that even a short run may well call.
    pub(crate) fn near(&self) -> &[Link<Method>] {
        &self.methods[..self.near]
    }

    /// Those whose code stays uncompressed in an open world.
    pub(crate) fn likely(&self) -> &[Link<Method>] {
        &self.methods[..self.likely]
    }

    pub(crate) fn all(&self) -> &[Link<Method>] {
        &self.methods
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Startup,
    Hot,
    Trained,
    Near,
    Likely,
    Unlikely,
}

/// Sorts `compiled`, and returns how many of them stay uncompressed.
pub(super) fn arrange(
    compiled: &mut [Compiled],
    startup: &[Link<Method>],
    outlook: &Outlook,
    packing: Packing,
) -> usize {
    let &Outlook { ref methods, trained, near, likely, .. } = outlook;
    let mut places = FxHashMap::default();
    for (part, methods) in [(Part::Startup, startup), (Part::Trained, &methods[..trained])] {
        methods
            .iter()
            .zip(0..)
            .for_each(|(&method, rank)| _ = places.entry(method).or_insert((part, &[][..], rank, rank)));
    }
    let estimated =
        [(Part::Near, trained..near), (Part::Likely, near..likely), (Part::Unlikely, likely..methods.len())];
    for (part, methods) in estimated.map(|(part, range)| (part, &methods[range])) {
        let mut classes = FxHashMap::default();
        for (&method, rank) in methods.iter().zip(0..) {
            let package = method.holder.package.name.kept_by(Building::get());
            places
                .entry(method)
                .or_insert_with(|| (part, package, *classes.entry(method.holder).or_insert(rank), rank));
        }
    }
    let place = |compiled: &Compiled| match places[&compiled.method] {
        (part, package, class, rank) if compiled.is_hot && part != Part::Startup => (Part::Hot, package, class, rank),
        place => place,
    };
    compiled.sort_by_cached_key(place);
    let last_stored = match packing {
        Packing::Cold => Part::Likely,
        Packing::Most if compiled.len() > FEW => Part::Hot,
        Packing::Most | Packing::Nothing => Part::Unlikely,
    };
    compiled.partition_point(|compiled| place(compiled).0 <= last_stored)
}
