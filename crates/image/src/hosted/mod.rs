//! GraalVM's conventions for a build: the program's features, and initializers that run because they were asked to.
//!
//! That code runs freely, in a stage of its own before goblet's analysis. It has an analysis to itself, which tells the
//! features what is reachable and finds the classes to initialize. Then [`forget`] takes back the initialization of every
//! class that was only used, so the rest of the build finds the VM as if just the requested initializers had run.
//!
//! The other half is Java, in `java/nativeimage`.
//!
//! `goblet/src/native_image/` translates GraalVM's command line into that of `goblet build`. Like all of goblet's Java,
//! `java/nativeimage` is embedded as source and compiled on first use (`OwnSources`).
//!
//! - GraalVM has two heaps, and goblet one. That is why the program's code runs first.
//! - Replacers and transformers write only in the last walk of the heap, so features keep seeing their own objects.
//! - `afterImageWrite` and `cleanup` run in a fork that was made before the VM forgot the features.
//! - Substitutions rewrite class files before the jars are packed, so they also hold for classes loaded at run time. A
//!   changed method keeps both bodies behind a flag, which is constant by the time the compiler sees it.

mod forget;
mod glue;
mod last_hooks;
mod reached;
mod requests;
mod schedule;
mod unfit;
mod walk;

use std::path::PathBuf;

use jdk::resume::hosting::{self, Surroundings};
use vm::{Class, Env, Link};

use self::glue::Glue;
use self::last_hooks::LastHooks;
use self::reached::Reached;
use self::schedule::Schedule;
use self::unfit::Unfit;
use self::walk::{Transformed, Walk};
use crate::analysis::Analysis;
use crate::{Build, BuildOptions, Error, Feature, InitializationPolicy, Result};

/// A feature that asks for more than this many rounds will never stop.
const MAX_ROUNDS: usize = 1000;

/// What the program's part in a build leaves for the other parts.
#[derive(Default)]
pub(crate) struct Settled {
    /// The program's classes that are initialized for good.
    pub(crate) initialized: Vec<Link<Class>>,
    /// Names of classes and packages, as in [`InitializationPolicy`].
    pub(crate) at_run_time: Vec<String>,
    /// More options to bake in.
    pub(crate) vm_options: Vec<String>,
}

/// It comes first among the features. The class path or the module path must have the classes of `java/nativeimage`.
pub struct Hosted {
    features: Vec<String>,
    policy: InitializationPolicy,
    surroundings: Surroundings,
    class_path: Vec<PathBuf>,
    module_path: Vec<PathBuf>,
    output: PathBuf,
    last_hooks: Option<LastHooks>,
}

impl Hosted {
    /// `features` are names of classes. They are shown the paths in `options`, which should be the user's own.
    pub fn new(
        options: &BuildOptions,
        features: Vec<String>,
        policy: InitializationPolicy,
        surroundings: Surroundings,
    ) -> Self {
        let BuildOptions { class_path, module_path, output, .. } = options.clone();
        Self { features, policy, surroundings, class_path, module_path, output, last_hooks: None }
    }

    /// Runs the hooks and leaves the program's statics as the executable is to have them.
    fn host(&mut self, build: &mut Build, glue: Glue) -> Result<Session> {
        glue.start(&mut build.env, &self.class_path, &self.module_path, &self.output)?;
        let mut session = Session {
            glue,
            schedule: Schedule::new(self.policy.clone(), glue),
            analysis: Analysis::default(),
            reached: Reached::new(!self.features.is_empty()),
            transformed: Transformed::default(),
            has_features: !self.features.is_empty(),
        };
        if let Err(error) = session.run_hooks(build, &self.features) {
            // The first failure is the one to report.
            let _ = glue.finish(&mut build.env, false);
            return Err(error);
        }
        if session.has_features {
            self.last_hooks = Some(LastHooks::fork(&mut build.env, glue)?);
        }
        let roots = session.schedule.initialized();
        Walk::new(&mut build.env, glue, &session.transformed)?.rewrite(&mut build.env, &roots)?;
        Ok(session)
    }
}

impl Feature for Hosted {
    fn before_analysis(&mut self, build: &mut Build) -> Result<()> {
        let main = build.main.expect("only a program has features");
        let initialized_before = unfit::initialized_in_boot_loader().collect();
        let begun = hosting::begin(&mut build.env, self.surroundings.clone());
        begun.map_err(|throw| build.failure("set the build's properties", throw))?;
        let glue = Glue::load(&mut build.env, main.class.loader)?;
        let handles = build.env.thread().handles().mark();
        let Session { schedule, reached, .. } = self.host(build, glue)?;
        build.env.thread().handles().release(handles);

        let end = |build: &mut Build| {
            hosting::end(&mut build.env).map_err(|throw| build.failure("end the program's part in the build", throw))
        };
        // The library's references would keep objects of the classes to forget, and those classes' garbage has cleaners.
        end(build)?;
        glue.set_building(&build.env, false);
        let mut unfit = Unfit::new(&build.env, &schedule);
        unfit.clear_unread(reached.statics_read(), build.progress);
        let of_library = unfit.library_classes(&initialized_before);
        build.settled.initialized = forget::unasked_classes(&build.env, &schedule, &of_library, build.progress)?;
        build.settled.at_run_time = schedule.into_run_time_names();
        end(build)
    }

    fn after_writing(&mut self) -> Result<()> {
        self.last_hooks.take().map_or(Ok(()), LastHooks::run)
    }
}

/// The state of the stage while the program's code can run.
struct Session {
    glue: Glue,
    schedule: Schedule,
    analysis: Analysis,
    reached: Reached,
    transformed: Transformed,
    has_features: bool,
}

impl Session {
    fn run_hooks(&mut self, build: &mut Build, features: &[String]) -> Result<()> {
        features.iter().try_for_each(|name| self.glue.register(&mut build.env, name))?;
        self.glue.call(&mut build.env, "Host", "beforeAnalysis", "()V", &[])?;
        self.take_requests(build)?;
        if self.has_features || self.schedule.names_any_class() {
            self.analyze(build)?;
        }
        self.glue.call(&mut build.env, "Host", "afterAnalysis", "()V", &[])?;
        self.take_requests(build).map(drop)
    }

    fn analyze(&mut self, build: &mut Build) -> Result<()> {
        crate::prepare::entry_points(build)?.into_iter().for_each(|(_, method)| self.analysis.add_root(method));
        for _ in 0..MAX_ROUNDS {
            self.settle(build)?;
            if self.glue.call(&mut build.env, "Host", "duringAnalysis", "()Z", &[])?.int() == 0 {
                return if self.has_features { self.settle(build) } else { Ok(()) };
            }
        }
        let cause = format!("a feature still calls `requireAnalysisIteration` after {MAX_ROUNDS} rounds");
        Err(Error::new("the analysis does not end", cause, "ask for another round only after finding something new"))
    }

    /// Analyzes until neither the heap nor a handler adds anything.
    fn settle(&mut self, build: &mut Build) -> Result<()> {
        self.take_requests(build)?;
        loop {
            let before = self.analysis.reachable().len();
            self.schedule.initialize_named(&mut build.env)?;
            if self.has_features {
                let classes = self.classes_in_heap(&mut build.env)?;
                classes.into_iter().for_each(|class| self.analysis.add_instance(class));
            }
            self.schedule.analyze(&mut build.env, &mut self.analysis, build.progress)?;
            let found = self.reached.update(&mut build.env, self.glue, &mut self.analysis, &mut self.schedule)?;
            let handled = self.glue.call(&mut build.env, "Reachability", "runHandlers", "()Z", &[])?.int() != 0;
            if !(self.take_requests(build)? || found || handled || self.analysis.reachable().len() > before) {
                return Ok(());
            }
        }
    }

    fn classes_in_heap(&self, env: &mut Env) -> Result<Vec<Link<Class>>> {
        let roots = self.schedule.initialized();
        env.scope(|env| Walk::new(env, self.glue, &self.transformed)?.survey(env, &roots))
    }
}
