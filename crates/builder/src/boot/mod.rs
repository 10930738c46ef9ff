//! Boots the JDK in this process, loads the program, and finds the methods that a run starts from.
//!
//! The build's VM sees a neutral platform: one processor, `/` as its directory, UTF-8 and no environment. Its main
//! thread is the only one that runs Java, until [`suspend`] ends that.

mod languages;
mod main_class;
mod rehearsal;

use std::sync::atomic::Ordering::Relaxed;

use classpath::{Error, JImage, Jdk, Result};
use image_format::entry_points::EntryPoint;
use jdk::Main;
use rustc_hash::FxHashSet;
use vm::meta::Block;
use vm::{Class, Env, Link, Method, Symbol, world};

use crate::embed::Embedded;
use crate::java::failure;
use crate::options::BuildOptions;
use crate::progress::Progress;

/// Fixed, because the moments of collection decide which weak references an image holds.
const EDEN_BYTES: u64 = 64 << 20;

/// The output of this stage: the methods that run although no bytecode of the program need call them.
pub(crate) struct Roots {
    /// Loaded and not initialized. None in an image of the JDK alone.
    pub(crate) main: Option<Main>,
    /// What nearly every run executes besides the program: starting up, printing a line and shutting down. Their code
    /// comes first in the image.
    pub(crate) startup: Vec<Link<Method>>,
    /// Other methods that are likely to run, though no analysis could tell.
    pub(crate) likely: Vec<Link<Method>>,
}

/// The classes that the JDK's own boot has loaded and initialized.
pub(crate) struct BootClasses {
    /// They are those with a lower [`Class::number`].
    pub(crate) end: u32,
    pub(crate) initialized: FxHashSet<Link<Class>>,
}

impl BootClasses {
    /// Call it as soon as the JDK has booted.
    pub(crate) fn now() -> Self {
        Self {
            end: world().class_count.load(Relaxed),
            initialized: world().boot_loader().classes.iter().filter(|class| class.is_initialized()).collect(),
        }
    }
}

/// The options with which the executable will start, and a boot layer of only the modules that it has.
pub(crate) fn options_for(embedded: &Embedded) -> Result<jdk::Options> {
    let mut options = embedded.settings.options(&[])?.jdk;
    embedded.settings.limit_modules(&mut options);
    Ok(options)
}

/// Boots the build's VM and runs `body` on its main thread. A process has one VM, so it can do this once.
pub(crate) fn with_vm<T: Send>(
    options: jdk::Options,
    classes: JImage,
    body: impl FnOnce(&mut Env) -> Result<T> + Send,
) -> Result<T> {
    // The options that shape the executable's heap are not for the build's VM.
    let options = jdk::Options {
        building: true,
        max_heap: None,
        heap: heap::Config { young_bytes: Some(EDEN_BYTES), ..heap::Config::default() },
        stack_size: options.stack_size.max(jdk::Options::default().stack_size),
        ..options
    };
    vm::thread::with_stack(options.stack_size, || {
        let extensions = vm::Extensions { tiering: None, ..launcher::EXTENSIONS };
        let mut env = jdk::boot(jdk::configure(options, classes, extensions))
            .map_err(|error| Error::new("cannot boot the JDK", error.to_string(), error.remedy()))?;
        body(&mut env)
    })
}

/// Loads the main class, and goblet's Truffle runtime if the program has Truffle.
pub(crate) fn load_program(
    env: &mut Env,
    options: &BuildOptions,
    embedded: &Embedded,
    progress: &dyn Progress,
) -> Result<Roots> {
    jdk::resume::limit_system_modules(env, &embedded.modules)
        .map_err(|throw| failure(env, "list the modules", throw))?;
    let main = main_class::load(env, &embedded.settings.entry, options)?;
    // Not before, or the module system would take the packages of a folder from what it did not give.
    jdk::sys::beside::show_in_build(embedded.overlays_in_build.clone());
    let likely = languages::define_truffle_runtime(env, &embedded.sources, progress)?;
    Ok(Roots { main: Some(main), startup: rehearsal::start(env)?, likely })
}

/// The bridges of the entry points in `table`, and the initializers of their classes.
pub(crate) fn load_entry_points(env: &mut Env, main: Main, table: &str) -> Result<Vec<Link<Method>>> {
    let mut methods = Vec::new();
    for entry in EntryPoint::all(table) {
        let loaded = env.scope(|env| env.load_class(main.class.loader, Symbol::new(entry.class)));
        let class = loaded.map_err(|throw| failure(env, &format!("load `{}`", entry.class), throw))?;
        methods.extend(class.method_named(entry.method, entry.descriptor).into_iter().chain(class.initializer));
    }
    Ok(methods)
}

/// Stands in for the program in an image of the JDK alone, where the library's launcher runs at every start.
pub(crate) fn rehearse_launcher(env: &mut Env, jdk: &Jdk) -> Result<Roots> {
    let mut startup = rehearsal::start(env)?;
    let mut launch = rehearsal::launch(env, jdk)?;
    launch.retain(|method| !startup.contains(method));
    startup.append(&mut launch);
    let likely = rehearsal::common_methods(env).map_err(|throw| failure(env, "prepare the common classes", throw))?;
    Ok(Roots { main: None, startup, likely })
}

/// Takes the state of the build's process out of the JDK. No Java can run afterwards.
///
/// Returns the metadata that the runtime reads when it looks up classes and members by name at start.
pub(crate) fn suspend(env: &mut Env) -> Result<Vec<Block>> {
    let (outcome, searched) = vm::meta::trace_searches(|| jdk::resume::rehearse(env));
    outcome.map_err(|throw| failure(env, "rehearse the executable's start", throw))?;
    jdk::resume::suspend(env).map_err(|throw| failure(env, "suspend the JDK", throw))?;
    Ok(searched)
}
