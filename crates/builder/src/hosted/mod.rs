//! GraalVM's conventions for a build: the program's features, and initializers that run because they were asked to.
//!
//! That code runs freely, in a stage of its own before goblet's analysis. It has an analysis to itself, which tells the
//! features what is reachable and finds the classes to initialize. Then [`forget`] takes back the initialization of
//! every class that was only used, so the rest of the build finds the VM as if just the requested initializers had run.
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
//! - A changed class of the JDK goes in as a patch of its module, and the program's classes that it names are entered in
//!   its loader's table ([`JdkChanges`]). A VM that starts without the image has neither those entries nor the flag.

mod contexts;
mod forget;
mod glue;
mod jdk_changes;
mod last_hooks;
mod reached;
mod requests;
mod schedule;
mod unfit;
mod walk;

use std::path::PathBuf;

use classpath::{Error, Result};
use jdk::Main;
use jdk::resume::hosting::{self, Surroundings};
use vm::{Class, Env, Link, Method};

pub(crate) use self::contexts::preinitialize_context;
use self::glue::Glue;
pub use self::jdk_changes::JdkChanges;
use self::last_hooks::LastHooks;
use self::reached::Reached;
use self::schedule::Schedule;
use self::unfit::Unfit;
use self::walk::{Transformed, Walk};
use crate::embed::Sources;
use crate::initialize::InitializationPolicy;
use crate::java::failure;
use crate::options::BuildOptions;
use crate::progress::Progress;
use crate::reach::{Prediction, entry_points};
use crate::requests::Requests;

/// A feature that asks for more than this many rounds will never stop.
const MAX_ROUNDS: usize = 1000;

/// The output of this stage.
#[derive(Default)]
pub(crate) struct Settled {
    /// The program's classes that are initialized for good.
    pub(crate) initialized: Vec<Link<Class>>,
    /// Names of classes and packages, as in [`InitializationPolicy`].
    pub(crate) at_run_time: Vec<String>,
    /// More options to bake in.
    pub(crate) vm_options: Vec<String>,
    /// The methods that features have registered for reflection.
    pub(crate) called: Vec<Link<Method>>,
    last_hooks: Option<LastHooks>,
}

impl Settled {
    /// Runs `afterImageWrite` and `cleanup`. Dropping this value instead runs only `cleanup`.
    pub(crate) fn after_writing(self) -> Result<()> {
        self.last_hooks.map_or(Ok(()), LastHooks::run)
    }
}

/// The program's part in a build. The class path or the module path must have the classes of `java/nativeimage`.
pub struct Hosted {
    features: Vec<String>,
    policy: InitializationPolicy,
    surroundings: Surroundings,
    class_path: Vec<PathBuf>,
    module_path: Vec<PathBuf>,
    output: PathBuf,
    pub jdk_changes: JdkChanges,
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
        Self { features, policy, surroundings, class_path, module_path, output, jdk_changes: JdkChanges::default() }
    }

    /// Runs the features, and the initializers that were asked for. What they name is added to `requests`.
    pub(crate) fn run(
        self,
        env: &mut Env,
        main: Main,
        called_by_c: &[Link<Method>],
        sources: &Sources,
        requests: &mut Requests,
        progress: &dyn Progress,
    ) -> Result<Settled> {
        let initialized_before = unfit::initialized_in_boot_loader().collect();
        let switch = env.scope(|env| self.jdk_changes.install(env, main.class.loader))?;
        hosting::begin(env, self.surroundings.clone())
            .map_err(|throw| failure(env, "set the build's properties", throw))?;
        let (glue, has_features) = (Glue::load(env, main.class.loader, switch)?, !self.features.is_empty());
        let mut session = Session {
            glue,
            main,
            sources,
            progress,
            has_features,
            schedule: Schedule::new(self.policy.clone(), glue),
            analysis: Prediction::default(),
            reached: Reached::new(has_features),
            transformed: Transformed::default(),
            requests,
            settled: Settled::default(),
        };
        called_by_c.iter().for_each(|&method| session.analysis.add_root(method));
        env.scope(|env| self.host(env, &mut session))?;
        let Session { schedule, reached, mut settled, .. } = session;

        let end = |env: &mut Env| {
            hosting::end(env).map_err(|throw| failure(env, "end the program's part in the build", throw))
        };
        // The library's references would keep objects of the classes to forget, and those classes' garbage has
        // cleaners.
        end(env)?;
        glue.set_building(env, false);
        let choice = |class| schedule.choice(class);
        let mut unfit = Unfit::new(env, &choice);
        unfit.clear_unread(&schedule.initialized(), reached.statics_read(), progress);
        let of_library = unfit.library_classes(&initialized_before);
        settled.initialized = forget::unasked_classes(env, &choice, &of_library, false, progress)?;
        settled.at_run_time = schedule.into_run_time_names();
        end(env).map(|()| settled)
    }

    /// Runs the hooks and leaves the program's statics as the executable is to have them.
    fn host(&self, env: &mut Env, session: &mut Session) -> Result<()> {
        let glue = session.glue;
        glue.start(env, &self.class_path, &self.module_path, &self.output)?;
        if let Err(error) = session.run_hooks(env, &self.features) {
            // The first failure is the one to report.
            let _ = glue.finish(env, false);
            return Err(error);
        }
        if session.has_features {
            session.settled.last_hooks = Some(LastHooks::fork(env, glue)?);
        }
        let roots = session.schedule.initialized();
        Walk::new(env, glue, &session.transformed)?.rewrite(env, &roots)
    }
}

/// The state of the stage while the program's code can run.
struct Session<'a> {
    glue: Glue,
    main: Main,
    sources: &'a Sources,
    progress: &'a dyn Progress,
    has_features: bool,
    schedule: Schedule,
    analysis: Prediction,
    reached: Reached,
    transformed: Transformed,
    requests: &'a mut Requests,
    settled: Settled,
}

impl Session<'_> {
    fn run_hooks(&mut self, env: &mut Env, features: &[String]) -> Result<()> {
        features.iter().try_for_each(|name| self.glue.register(env, name))?;
        self.glue.call(env, "Host", "beforeAnalysis", "()V", &[])?;
        self.take_requests(env)?;
        if self.has_features || self.schedule.names_any_class() {
            self.analyze(env)?;
        }
        self.glue.call(env, "Host", "afterAnalysis", "()V", &[])?;
        self.take_requests(env).map(drop)
    }

    fn analyze(&mut self, env: &mut Env) -> Result<()> {
        entry_points(env, self.main, self.sources)?.into_iter().for_each(|(_, method)| self.analysis.add_root(method));
        for _ in 0..MAX_ROUNDS {
            self.settle(env)?;
            if self.glue.call(env, "Host", "duringAnalysis", "()Z", &[])?.int() == 0 {
                return if self.has_features { self.settle(env) } else { Ok(()) };
            }
        }
        let cause = format!("a feature still calls `requireAnalysisIteration` after {MAX_ROUNDS} rounds");
        Err(Error::new("the analysis does not end", cause, "ask for another round only after finding something new"))
    }

    /// Analyzes until neither the heap nor a handler adds anything.
    fn settle(&mut self, env: &mut Env) -> Result<()> {
        self.take_requests(env)?;
        loop {
            let before = self.analysis.reachable().len();
            self.schedule.initialize_named(env)?;
            if self.has_features {
                let classes = self.classes_in_heap(env)?;
                classes.into_iter().for_each(|class| self.analysis.add_instance(class));
            }
            self.schedule.analyze(env, &mut self.analysis, self.progress)?;
            let found = self.reached.update(env, self.glue, &mut self.analysis, &mut self.schedule)?;
            let handled = self.glue.call(env, "Reachability", "runHandlers", "()Z", &[])?.int() != 0;
            if !(self.take_requests(env)? || found || handled || self.analysis.reachable().len() > before) {
                return Ok(());
            }
        }
    }

    fn classes_in_heap(&self, env: &mut Env) -> Result<Vec<Link<Class>>> {
        let roots = self.schedule.initialized();
        env.scope(|env| Walk::new(env, self.glue, &self.transformed)?.survey(env, &roots))
    }
}
