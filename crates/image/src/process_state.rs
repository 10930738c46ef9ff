//! The feature that keeps the build's process out of the image, and finds out what an executable's start needs.

use std::sync::atomic::Ordering::Relaxed;

use vm::{Link, Method, world};

use crate::{Build, Feature, Result};

/// It comes last among the features, so that no Java runs after it has suspended the JDK.
pub(crate) struct ProcessState;

/// The methods of the boot loader's classes, in the order of their loading.
pub(crate) fn boot_methods() -> Vec<Link<Method>> {
    let mut methods: Vec<_> = world().boot_loader().classes.iter().flat_map(|class| class.methods).copied().collect();
    methods.sort_unstable_by_key(|method| method.offset());
    methods
}

/// The methods that `run` makes the interpreter execute, without the initializers that are then done for good.
pub(crate) fn methods_run_by(
    env: &mut vm::Env,
    run: impl Fn(&mut vm::Env) -> vm::Result<()>,
) -> vm::Result<Vec<Link<Method>>> {
    run(env)?;
    let mut methods = boot_methods();
    methods.iter().for_each(|method| method.counter.store(0, Relaxed));
    run(env)?;
    methods.retain(|method| method.counter.load(Relaxed) != 0 && method.has_bytecode());
    Ok(methods)
}

impl Feature for ProcessState {
    fn after_registration(&mut self, build: &mut Build) -> Result<()> {
        let methods = methods_run_by(&mut build.env, jdk::resume::rehearse);
        build.startup_methods = methods.map_err(|throw| build.failure("rehearse the executable's start", throw))?;
        Ok(())
    }

    fn before_compilation(&mut self, build: &mut Build) -> Result<()> {
        let (outcome, searched) = vm::meta::trace_searches(|| {
            build.main.inspect(|main| _ = main.class.initializer());
            jdk::resume::rehearse(&mut build.env)
        });
        outcome.map_err(|throw| build.failure("rehearse the executable's start", throw))?;
        build.searched = searched;
        jdk::resume::suspend(&mut build.env).map_err(|throw| build.failure("suspend the JDK", throw))
    }
}
