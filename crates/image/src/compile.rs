//! Compiles a build's methods on all cores.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use classfile::bytecode::decode;
use classfile::{Bci, Instruction};
use jit::{Call, Compiler, LikelyTarget, Oracle, Profiled, Settings, Statistics, View};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use vm::{Field, Link, Method};

use crate::analysis::{Types, named_class};
use crate::{Compiled, Progress};

impl Oracle for Types {
    fn likely_targets(&self, call: Call) -> SmallVec<[LikelyTarget; 2]> {
        // A call that a method handle became has no instruction of its own.
        let named = match decode(&call.caller.code, Bci(call.bci)) {
            Ok((Instruction::Invoke(_, index), _)) => named_class(call.caller.holder, index),
            _ => None,
        };
        let named = named.filter(|class| class.is_subtype_of(call.callee.holder));
        let bounds: SmallVec<[_; 3]> = [Some(call.callee.holder), named, call.bound].into_iter().flatten().collect();
        Types::likely_targets(self, call.callee, &bounds)
    }

    fn is_constant(&self, field: Link<Field>) -> bool {
        !jdk::resume::is_process_state(field)
    }

    fn is_for_image(&self) -> bool {
        true
    }
}

/// What training saw, and elsewhere what the analysis expects.
struct Trained<'a> {
    types: &'a Types,
    profiles: Profiled,
}

impl Oracle for Trained<'_> {
    fn likely_targets(&self, call: Call) -> SmallVec<[LikelyTarget; 2]> {
        let seen = self.profiles.likely_targets(call);
        if seen.is_empty() { Oracle::likely_targets(self.types, call) } else { seen }
    }

    fn branch_probability(&self, method: Link<Method>, bci: u16) -> Option<f32> {
        self.profiles.branch_probability(method, bci)
    }

    fn switch_probabilities(&self, method: Link<Method>, bci: u16) -> Option<Vec<f32>> {
        self.profiles.switch_probabilities(method, bci)
    }

    fn is_constant(&self, field: Link<Field>) -> bool {
        self.types.is_constant(field)
    }

    fn is_for_image(&self) -> bool {
        true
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
        let trained = Trained { types, profiles: Profiled::default() };
        let oracle: &dyn Oracle = if hot.is_some() { &trained } else { types };
        compiler.set_hot(hot.is_some_and(|hot| hot.contains(&method)));
        let record = compiler.compile(&View::frozen(oracle), method);
        progress.advance(done.fetch_add(1, Ordering::Relaxed) + 1, methods.len());
        Some(Compiled { method, record: record.ok()? })
    };
    let code = methods.par_iter().with_max_len(64).filter_map(compile).collect();
    if settings.print_statistics {
        let mut totals = Statistics::default();
        compilers.iter().for_each(|compiler| totals += &compiler.lock().unwrap().statistics());
        eprintln!("{totals}");
    }
    code
}
