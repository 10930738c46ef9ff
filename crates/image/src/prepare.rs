//! The feature that analyzes the program and compiles what it reaches.
//!
//! `analysis/` is a rapid type analysis that resolves constants, links call sites and asks for early initialization as
//! it goes. `compile.rs` compiles its result on all cores.
//!
//! - The analysis only predicts. Whatever fails in it is dropped, and the executable meets that failure itself if it
//!   gets there.
//! - It takes every reachable method of the program, and the JDK's in order of a static estimate of their chance to
//!   run. The budget for those grows with the number of JDK methods that the program calls, so a small program builds
//!   quickly.
//! - A dispatched call with one or two targets among the instantiated classes is inlined behind a guard, with a real
//!   call as the fall-back.
//! - Training (`trained.rs`) adds the classes and methods of a profile as roots. Their order of first use orders the
//!   code, and the metadata and objects that it names.
//! - A Spring Boot fat jar's classes are defined in a stand-in loader (`fat_jar.rs`). At run time the launcher's own
//!   loader adopts them all, if its class, parent and URLs are the expected ones (`vm::link::prepared`). So they are
//!   linked and inlined like any others. Neither early initializers nor the compiler may read their loader, module or
//!   domain.
//! - Compiled records are not cached between builds: hello world compiles in a tenth of a second, and what a record
//!   inlines depends on the program's classes.

use jit::Training;
use rustc_hash::FxHashMap;
use vm::{Link, Method, Symbol};

use crate::analysis::{self, Analysis, How, attempt};
use crate::initialize::{InitializationPolicy, Initializer};
use crate::inventory::History;
use crate::trained::Trained;
use crate::{Build, Feature, Result, compile};

pub struct Prepare {
    settings: jit::Settings,
    analysis: Analysis,
    initializer: Initializer,
    trained: Option<Trained>,
}

impl Prepare {
    /// With `-Xint` among the settings, nothing is compiled.
    pub fn new(settings: jit::Settings, policy: InitializationPolicy) -> Self {
        Self { settings, analysis: Analysis::default(), initializer: Initializer::new(policy), trained: None }
    }

    #[must_use]
    pub fn trained(self, training: Training) -> Self {
        Self { trained: (!training.is_empty()).then(|| Trained::new(training)), ..self }
    }
}

/// What the program starts with, and the constructors that `ServiceLoader` may call.
pub(crate) fn entry_points(build: &mut Build) -> Result<Vec<(How, Link<Method>)>> {
    let Some(main) = build.main else { return Ok(Vec::new()) };
    let constructor = main.class.method_named("<init>", "()V").filter(|_| !main.method.is_static());
    let mut methods: Vec<_> = [Some(main.method), main.class.initializer(), constructor]
        .into_iter()
        .flatten()
        .map(|it| (How::Entry, it))
        .collect();
    for source in build.class_path.entries().iter().map(|entry| &entry.source) {
        for file in source.files()?.iter().filter(|file| file.starts_with("META-INF/services/")) {
            let text = source.read(file)?.unwrap_or_default();
            let text = String::from_utf8_lossy(&text);
            let names = text.lines().filter_map(|line| line.split('#').next()?.split_whitespace().next());
            for name in names.map(|name| Symbol::new(name.replace('.', "/"))) {
                let provider = attempt(&mut build.env, |env| env.load_class(main.class.loader, name));
                methods.extend(
                    provider.and_then(|class| class.method_named("<init>", "()V")).map(|it| (How::Service, it)),
                );
            }
        }
    }
    Ok(methods)
}

impl Feature for Prepare {
    fn before_analysis(&mut self, build: &mut Build) -> Result<()> {
        build.startup_methods.iter().for_each(|&method| self.analysis.add_executed(method));
        build.likely_methods.iter().for_each(|&method| self.analysis.add_root(method));
        let Some(main) = build.main else { return Ok(()) };
        self.initializer.expect(build.reflective_writes);
        self.initializer.adopt(&build.settled);
        self.initializer.force_named(&mut build.env, main.class.loader);
        entry_points(build)?.into_iter().for_each(|(how, method)| self.analysis.add_root_by(how, method));
        if let Some(trained) = &mut self.trained {
            trained.add_roots(build, main.class.loader, &mut self.analysis, &mut self.initializer)?;
        }
        Ok(())
    }

    fn during_analysis(&mut self, build: &mut Build) -> Result<bool> {
        let (before, progress) = (self.analysis.reachable().len(), build.progress);
        let mut initialize = |env: &mut vm::Env, class| self.initializer.try_initialize(env, class);
        self.analysis.run(&mut build.env, &mut initialize, |done, total| progress.advance(done, total));
        Ok(self.analysis.reachable().len() > before)
    }

    fn after_analysis(&mut self, build: &mut Build) -> Result<()> {
        build.main.map_or(Ok(()), |main| self.initializer.finish(main.class.loader))
    }

    fn compile(&mut self, build: &mut Build) -> Result<()> {
        if self.settings.mode != jit::Mode::Interpreted {
            let mut methods = self.analysis.in_layout_order(&build.startup_methods);
            methods.retain(|&method| analysis::is_worth_compiling(method));
            // What runs together shares pages: the start, then the hot code, then the rest that ran.
            let usage = self.trained.as_mut().map(|trained| trained.install_profiles(&self.analysis));
            let (hot, ran) = usage.map(|usage| (usage.hot, usage.methods)).unzip();
            build.trained_methods = ran.unwrap_or_default();
            let ranks: FxHashMap<_, _> = build.trained_methods.iter().zip(0..).collect();
            let startup = build.startup_methods.iter().filter(|&&method| analysis::is_worth_compiling(method)).count();
            let is_cold = |method: &_| !hot.as_ref().is_some_and(|hot| hot.contains(method));
            methods[startup..].sort_by_key(|method| (is_cold(method), ranks.get(method).copied().unwrap_or(u32::MAX)));
            build.code = compile::all(&methods, self.analysis.types(), hot.as_ref(), &self.settings, build.progress);
            build.level = self.settings.image_level;
        }
        Ok(())
    }

    fn before_writing(&mut self, build: &mut Build) -> Result<()> {
        self.trained.iter().for_each(|trained| trained.finish(&mut build.env));
        Ok(())
    }

    fn explain(&mut self, history: &mut History) {
        history.causes = std::mem::take(&mut self.analysis.causes);
        history.verdicts.extend(self.initializer.verdicts());
    }
}
