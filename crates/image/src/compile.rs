//! Compiles a build's methods on all cores.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use classfile::bytecode::decode;
use classfile::{Bci, Instruction};
use jit::{Call, Compiler, Level, LikelyTarget, Oracle, Profiled, Settings, Statistics, View};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use vm::{Field, Link, Method};

use crate::analysis::Types;
use crate::{Compiled, Progress};

/// What training saw, and elsewhere what the analysis expects.
pub(crate) struct Expectations<'a> {
    pub(crate) types: &'a Types,
    /// None in a build without training.
    pub(crate) profiles: Option<Profiled>,
    pub(crate) level: Level,
}

impl Oracle for Expectations<'_> {
    fn likely_targets(&self, call: Call) -> SmallVec<[LikelyTarget; 2]> {
        if let Some(seen) = self.profiles.as_ref().map(|it| it.likely_targets(call)).filter(|seen| !seen.is_empty()) {
            return seen;
        }
        // A call that a method handle became has no instruction of its own.
        let named = match decode(&call.caller.code, Bci(call.bci)) {
            Ok((Instruction::Invoke(_, index), _)) => call.caller.holder.named_by(index),
            _ => None,
        };
        let named = named.filter(|class| class.is_subtype_of(call.callee.holder));
        let bounds: SmallVec<[_; 3]> = [Some(call.callee.holder), named, call.bound].into_iter().flatten().collect();
        self.types.likely_targets(call.callee, &bounds)
    }

    fn branch_probability(&self, method: Link<Method>, bci: u16) -> Option<f32> {
        self.profiles.as_ref()?.branch_probability(method, bci)
    }

    fn switch_probabilities(&self, method: Link<Method>, bci: u16) -> Option<Vec<f32>> {
        self.profiles.as_ref()?.switch_probabilities(method, bci)
    }

    fn is_constant(&self, field: Link<Field>) -> bool {
        !jdk::resume::is_process_state(field) && !vm::link::prepared::is_set_by_adoption(field)
    }

    fn is_for_image(&self) -> bool {
        true
    }

    fn level(&self) -> Level {
        self.level
    }
}

/// The records of the methods that compile, in the order given. The others stay interpreted.
///
/// `hot` is there if the build was trained.
pub(crate) fn all(
    methods: &[Link<Method>],
    types: &Types,
    hot: Option<&FxHashSet<Link<Method>>>,
    settings: &Settings,
    progress: &dyn Progress,
) -> Vec<Compiled> {
    let compilers: Vec<_> =
        (0..rayon::current_num_threads()).map(|_| Mutex::new(Compiler::new(settings.clone()))).collect();
    let done = AtomicUsize::new(0);
    let compile = |&method: &Link<Method>| {
        let mut compiler = compilers[rayon::current_thread_index().unwrap_or(0)].lock().unwrap();
        let oracle = Expectations { types, profiles: hot.map(|_| Profiled::default()), level: settings.image_level };
        let is_hot = hot.is_some_and(|hot| hot.contains(&method));
        compiler.set_hot(is_hot);
        // The class library's methods return soon enough, and are then called in their new code.
        compiler.options.leaves_loops = !is_hot && !settings.for_debugger && !method.holder.loader.is_boot();
        let record = compiler.compile(&View::frozen(&oracle), method);
        progress.advance(done.fetch_add(1, Ordering::Relaxed) + 1, methods.len());
        Some(Compiled { method, record: record.ok()?, is_hot })
    };
    let code = methods.par_iter().with_max_len(64).filter_map(compile).collect();
    if settings.print_statistics {
        let mut totals = Statistics::default();
        compilers.iter().for_each(|compiler| totals += &compiler.lock().unwrap().statistics());
        eprintln!("{totals}");
    }
    code
}
