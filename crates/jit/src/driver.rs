//! Runs the front end and the back end on one method after another.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use backend::Backend;
use compiler::record::{Layouts, Record};
use compiler::vm::Vm;
use compiler::{Bailout, Inlining, States, Timings};
use target::Architecture;
use vm::meta::MethodFlags;
use vm::{Link, Method};

use crate::ids::Identified;
use crate::transcript::listing;
use crate::{Settings, Statistics, View};

/// Partial evaluations all inline the same interpreter, so they keep what they know of this many methods.
const SPECIALIZED_CACHE_LIMIT: usize = 8000;

/// Why a method stays interpreted.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Front(#[from] Bailout),
    #[error(transparent)]
    Back(#[from] backend::Error),
    #[error("more locals are live at its loop than a call can pass")]
    TooManyLocals,
    #[error("an option excludes it")]
    Excluded,
    #[error("something that it depends on has changed meanwhile")]
    Outdated,
    #[error("there is no room left for code")]
    CodeCacheFull,
}

/// The compiler of one thread, which keeps its memory from one method to the next.
pub struct Compiler {
    settings: Settings,
    /// The front end's options. A client may change them between compilations.
    pub options: compiler::Options,
    /// The register allocator's.
    pub policy: regalloc::Policy,
    cache: compiler::Cache,
    /// How many there were when the cache was last used.
    unloaded_classes: u32,
    pub(crate) backend: Box<dyn Backend>,
    totals: Statistics,
}

/// What the options that pick methods are matched against.
fn qualified_name(method: Link<Method>) -> String {
    format!("{}.{}{}", method.holder.name, method.name, method.descriptor)
}

/// Inlined, so that a runtime holds only the host's.
#[inline(always)]
fn backend_for(architecture: Architecture) -> Box<dyn Backend> {
    match architecture {
        Architecture::X64 => backend_x64::new(),
        Architecture::A64 => backend_a64::new(),
    }
}

impl Compiler {
    pub fn new(settings: Settings) -> Self {
        Self::with_backend(settings, backend_for(target::host::ARCHITECTURE))
    }

    /// One for [`Settings::image_target`], which may be another machine.
    pub fn for_image(settings: Settings) -> Self {
        let backend = backend_for(settings.image_target.architecture);
        Self::with_backend(settings, backend)
    }

    fn with_backend(settings: Settings, backend: Box<dyn Backend>) -> Self {
        let options = compiler::Options {
            for_debugger: settings.for_debugger,
            explicit_null_checks: settings.for_debugger || settings.for_library,
            verify: settings.verify,
            dump: settings.print_graph.clone(),
            skip: settings.skip.clone(),
            timings: settings.print_statistics.then(Arc::<Timings>::default),
            ..compiler::Options::default()
        };
        Self {
            settings,
            options,
            policy: Default::default(),
            cache: compiler::Cache::default(),
            unloaded_classes: 0,
            backend,
            totals: Statistics::default(),
        }
    }

    /// Chooses between speed and size for the methods that follow.
    pub fn set_hot(&mut self, is_hot: bool) {
        self.options.is_hot = is_hot;
        self.options.inlining = if is_hot { Inlining::HOT } else { Inlining::AHEAD_OF_TIME };
    }

    /// # Panics
    /// If a checker finds a fault, since that is a bug in goblet.
    pub fn compile(&mut self, view: &View<'_>, method: Link<Method>) -> Result<Record, Failure> {
        self.compile_through(view, view, method)
    }

    /// The same, asking `vm`, which must answer as `view` does.
    pub fn compile_through(&mut self, vm: &dyn Vm, view: &View<'_>, method: Link<Method>) -> Result<Record, Failure> {
        let result = self.generate(vm, view, method);
        match &result {
            Ok(record) => {
                self.totals.compiled += 1;
                self.totals.code_bytes += record.code.len() as u64;
                self.totals.stack_maps += record.stack_maps.len() as u64;
                if self.settings.print_assembly.as_ref().is_some_and(|text| qualified_name(method).contains(text)) {
                    eprintln!("// {}\n{}", qualified_name(method), listing(&*self.backend, record));
                }
            }
            Err(Failure::Back(error @ backend::Error::Allocation(_))) => panic!("in {method}, {error}"),
            Err(_) => self.totals.failed += 1,
        }
        result
    }

    fn generate(&mut self, vm: &dyn Vm, view: &View<'_>, method: Link<Method>) -> Result<Record, Failure> {
        if self.settings.only.as_ref().is_some_and(|text| !qualified_name(method).contains(text)) {
            return Err(Failure::Excluded);
        }
        if !vm::metaspace::can_compile() {
            return Err(Failure::CodeCacheFull);
        }
        if self.settings.skip.iter().any(|name| name == "inline") {
            self.options.inlining = Inlining::NONE;
        }
        self.options.is_inspected = vm::debug::is_on() && view.oracle.specialization().is_none();
        // The links of an unloaded class may be given to another.
        let unloaded = vm::world().meta.unloaded_classes.load(Ordering::Relaxed);
        let is_stale = std::mem::replace(&mut self.unloaded_classes, unloaded) != unloaded;
        let limit = if view.oracle.specialization().is_some() { SPECIALIZED_CACHE_LIMIT } else { 0 };
        if !view.oracle.is_for_image() && (is_stale || self.cache.methods() > limit) {
            self.cache = compiler::Cache::default();
        }
        let with_states = method
            .flags
            .has(MethodFlags::INSPECTED)
            .then(|| compiler::Options { states: States::Everywhere, ..self.options.clone() });
        let options = with_states.as_ref().unwrap_or(&self.options);
        let compiled = compiler::compile(vm, method.id(), options, &mut self.cache)?;
        if compiled.entry_locals.len() > abi::MAX_ARGUMENTS {
            return Err(Failure::TooManyLocals);
        }
        let options = backend::Options {
            target: view.oracle.target(),
            policy: self.policy,
            few_registers: self.settings.few_registers,
            verify: self.settings.verify,
            timed: self.settings.print_statistics,
            is_fixed: &|object| view.is_fixed(object),
        };
        let record = self.backend.generate(&compiled.graph, &options)?;
        if record.scopes.len() > usize::from(u16::MAX) {
            return Err(Bailout::TooLarge.into());
        }
        let compiler::Compiled { graph, dependencies, inlined, entry_locals } = compiled;
        let can_be_invalidated = graph.can_be_invalidated;
        let layouts =
            record.stack_maps.iter().any(|stack_map| stack_map.snapshot.is_some()).then(|| Layouts::of(graph).into());
        Ok(Record { layouts, can_be_invalidated, dependencies, inlined, entry_locals, ..record })
    }

    /// The totals so far.
    pub fn statistics(&self) -> Statistics {
        let times = self.backend.times();
        let passes = self.options.timings.iter().flat_map(|timings| timings.passes());
        let phases = passes.chain([("selection", times.selection), ("emission", times.emission)]).collect();
        Statistics { phases, allocator: self.backend.allocator().statistics().clone(), ..self.totals.clone() }
    }
}
