//! Finds the methods that a start executes, by running it in the build's VM and reading the interpreter's counters.

use std::sync::atomic::Ordering::Relaxed;

use classpath::{Jdk, Result};
use vm::{Env, Link, Method, world};

use crate::java::failure;

/// The methods of the boot loader's classes, in the order of their loading.
fn boot_methods() -> Vec<Link<Method>> {
    let mut methods: Vec<_> = world().boot_loader().classes.iter().flat_map(|class| class.methods.values()).collect();
    methods.sort_unstable_by_key(|method| method.offset());
    methods
}

/// The methods that `run` makes the interpreter execute, without the initializers that are then done for good.
fn methods_run_by(env: &mut Env, run: impl Fn(&mut Env) -> vm::Result<()>) -> vm::Result<Vec<Link<Method>>> {
    run(env)?;
    let mut methods = boot_methods();
    methods.iter().for_each(|method| method.counter.store(0, Relaxed));
    run(env)?;
    methods.retain(|method| method.counter.load(Relaxed) != 0 && method.has_bytecode());
    Ok(methods)
}

/// What starting up, printing a line and shutting down execute.
pub(super) fn start(env: &mut Env) -> Result<Vec<Link<Method>>> {
    methods_run_by(env, jdk::resume::rehearse).map_err(|throw| failure(env, "rehearse the executable's start", throw))
}

/// What the library's launcher executes to load a main class.
pub(super) fn launch(env: &mut Env, jdk: &Jdk) -> Result<Vec<Link<Method>>> {
    let jar = jdk.home().join("lib/jrt-fs.jar");
    let jar = jar.to_str().filter(|_| jar.is_file());
    methods_run_by(env, |env| jdk::resume::rehearse_launch(env, jar))
        .map_err(|throw| failure(env, "rehearse a launch", throw))
}

const COMMON_CLASSES: &[(&str, &str)] = &[
    ("java/io", "BufferedInputStream BufferedReader BufferedWriter InputStreamReader PrintStream PrintWriter"),
    (
        "java/lang",
        "AbstractStringBuilder Boolean Character Double Enum Integer Long Math String StringBuilder StringLatin1",
    ),
    ("java/util", "ArrayDeque ArrayList Arrays Formatter HashMap HashSet LinkedHashMap Objects Optional TreeMap"),
    ("java/util/concurrent", "ConcurrentHashMap"),
    ("java/util/regex", "Matcher Pattern"),
    ("java/util/stream", "AbstractPipeline Collectors ReferencePipeline"),
];

/// What an unknown program is likely to execute: the linking of call sites, and some of [`COMMON_CLASSES`].
pub(super) fn common_methods(env: &mut Env) -> vm::Result<Vec<Link<Method>>> {
    jdk::resume::rehearse_linking(env)?;
    let mut methods = boot_methods();
    methods.retain(|method| method.counter.load(Relaxed) != 0);
    for (package, names) in COMMON_CLASSES {
        for name in names.split(' ') {
            let class = env.boot_class(&format!("{package}/{name}"))?;
            methods.extend(class.methods.iter().filter(|method| !method.is_private()));
        }
    }
    methods.retain(|method| method.has_bytecode() && method.name != "<clinit>");
    Ok(methods)
}
