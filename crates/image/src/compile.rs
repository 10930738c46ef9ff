//! Compiles a build's methods on all cores.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use classfile::bytecode::decode;
use classfile::{Bci, Instruction};
use jit::{Call, Compiler, LikelyTarget, Oracle, Settings, Statistics, View};
use rayon::prelude::*;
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

/// The records of the methods that compile, in the order given. The others stay interpreted.
pub(crate) fn all(
    methods: &[Link<Method>],
    types: &Types,
    settings: &Settings,
    progress: &dyn Progress,
) -> Vec<Compiled> {
    let compilers: Vec<_> =
        (0..rayon::current_num_threads()).map(|_| Mutex::new(Compiler::new(settings.clone()))).collect();
    let done = AtomicUsize::new(0);
    let compile = |&method: &Link<Method>| {
        let mut compiler = compilers[rayon::current_thread_index().unwrap_or(0)].lock().unwrap();
        let record = compiler.compile(&View::frozen(types), method);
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
