//! Decides which classes are initialized for the executable, by GraalVM's rules, and initializes them.

use classpath::{Error, Result};
use vm::meta::{ClassFlags, ClassState};
use vm::{Class, Env, Field, Link, Symbol};

use super::glue::{self, Glue};
use crate::initialize::{Choice, InitializationPolicy, Initializer};
use crate::java::{attempt, is_jdk};
use crate::progress::Progress;
use crate::reach::Prediction;

pub(super) struct Schedule {
    policy: InitializationPolicy,
    glue: Glue,
    /// How many of the names at build time have been tried as names of classes.
    names_tried: usize,
    /// For the JDK's classes. Those are not forgotten, so they get the same care as in any build.
    library: Option<Initializer>,
}

/// The supertypes that are initialized before `class` (JVMS 5.5).
pub(super) fn prerequisites(class: Link<Class>) -> impl Iterator<Item = Link<Class>> {
    let with_defaults = class.all_interfaces().filter(|it| it.flags.has(ClassFlags::DECLARES_DEFAULTS));
    class.ancestry().skip(1).chain(with_defaults).filter(move |&it| !class.is_interface() && !is_jdk(it))
}

/// When each of the program's classes is to be initialized.
pub(super) type Choices<'a> = &'a dyn Fn(Link<Class>) -> Choice;

impl Schedule {
    pub(super) fn new(policy: InitializationPolicy, glue: Glue) -> Self {
        let at_build_time = glue::KEPT.map(String::from).into_iter().chain(policy.at_build_time).collect();
        let policy = InitializationPolicy { at_build_time, early: true, report: None, ..policy };
        Self { policy, glue, names_tried: glue::KEPT.len(), library: None }
    }

    pub(super) fn add_at_build_time(&mut self, name: String) {
        self.policy.at_build_time.push(name);
    }

    pub(super) fn add_at_run_time(&mut self, name: String) {
        self.policy.at_run_time.push(name);
    }

    pub(super) fn names_any_class(&self) -> bool {
        self.policy.at_build_time.len() > glue::KEPT.len()
    }

    pub(super) fn into_run_time_names(self) -> Vec<String> {
        self.policy.at_run_time
    }

    /// For a class of the program. [`Choice::Try`] means that nothing was said of it.
    pub(super) fn choice(&self, class: Link<Class>) -> Choice {
        let listed = |class: Link<Class>| self.policy.choice(&class.java_name());
        match listed(class) {
            // Even if a name covers everything, the builder's own state stays behind.
            _ if class.name.starts_with(b"goblet/nativeimage/") => {
                if glue::KEPT.contains(&&*class.java_name()) {
                    Choice::Force
                } else {
                    Choice::Try
                }
            }
            _ if prerequisites(class).any(|supertype| listed(supertype) == Choice::Wait) => Choice::Wait,
            choice => choice,
        }
    }

    /// The program's classes that are initialized so far, and will stay so.
    pub(super) fn initialized(&self) -> Vec<Link<Class>> {
        let stays =
            |&class: &Link<Class>| class.is_initialized() && !is_jdk(class) && self.choice(class) == Choice::Force;
        let mut classes: Vec<_> = self.glue.loader.classes.iter().filter(stays).collect();
        classes.sort_unstable_by_key(|class| class.offset());
        classes
    }

    /// A value for a static field means nothing if the executable initializes the class anew.
    pub(super) fn require(&mut self, field: Link<Field>) -> Result<()> {
        if self.choice(field.holder) == Choice::Wait {
            let cause = format!("`{}` is to be initialized at run time", field.holder);
            return Err(Error::new(format!("cannot transform `{field}`"), cause, "initialize it at build time"));
        }
        self.add_at_build_time(field.holder.java_name());
        Ok(())
    }

    /// Initializes the classes that are named one by one, reachable or not.
    pub(super) fn initialize_named(&mut self, env: &mut Env) -> Result<()> {
        while let Some(name) = self.policy.at_build_time.get(self.names_tried) {
            let name = Symbol::new(name.replace('.', "/"));
            self.names_tried += 1;
            if let Some(class) = attempt(env, |env| env.load_class(self.glue.loader, name)) {
                self.initialize(env, class)?;
            }
        }
        Ok(())
    }

    /// Initializes `class` if it is to be, and returns whether it is.
    pub(super) fn initialize(&mut self, env: &mut Env, class: Link<Class>) -> Result<bool> {
        if is_jdk(class) {
            let library = self.library.get_or_insert_with(|| {
                let mut policy = self.policy.clone();
                policy.at_build_time.retain(|name| !name.is_empty());
                Initializer::new(policy)
            });
            return Ok(library.try_initialize(env, class));
        }
        // One with nothing to run is a prerequisite of many a lambda, which the analysis could not follow otherwise.
        let is_trivial = || prerequisites(class).chain([class]).all(|class| class.initializer.is_none());
        if class.state() == ClassState::Failed || self.choice(class) != Choice::Force && !is_trivial() {
            return Ok(false);
        }
        env.scope(|env| match env.initialize(class).map_err(|throw| env.catch(throw)) {
            Ok(()) => Ok(true),
            // A package may hold classes for an absent library. The executable meets that failure if it gets there.
            Err(exception) if is_missing_dependency(exception.class()) => Ok(false),
            Err(exception) => Err(Error::new(
                format!("cannot initialize `{class}` at build time"),
                env.describe(
                    env.cause_of(exception).filter(|_| env.message_of(exception).is_none()).unwrap_or(exception),
                ),
                format!("leave it to the executable: `--initialize-at-run-time={class}`"),
            )),
        })
    }

    /// Runs the analysis, which must see the code that the executable runs, while initializers see the build.
    pub(super) fn analyze(&mut self, env: &mut Env, analysis: &mut Prediction, progress: &dyn Progress) -> Result<()> {
        let (glue, mut failure) = (self.glue, None);
        let mut initialize = |env: &mut Env, class| {
            glue.set_building(env, true);
            let is_done = failure.is_none() && self.initialize(env, class).map_err(|it| failure = Some(it)) == Ok(true);
            glue.set_building(env, false);
            is_done
        };
        glue.set_building(env, false);
        analysis.run(env, &mut initialize, |done, total| progress.advance(done, total));
        glue.set_building(env, true);
        failure.map_or(Ok(()), Err)
    }
}

fn is_missing_dependency(exception: Link<Class>) -> bool {
    exception.name == "java/lang/NoClassDefFoundError" || exception.name == "java/lang/UnsatisfiedLinkError"
}
