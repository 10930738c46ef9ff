//! Has the class library answer a [`Query`].

use std::convert::Infallible;

use classpath::JImage;
use vm::bindings::{launcher_helper, version_props};
use vm::{Env, Result, thread};

use super::Entry;
use super::boot::{BootError, boot, configure};
use crate::options::{Options, Query};

pub(super) fn print_preludes(env: &mut Env) -> Result<()> {
    crate::options().preludes.iter().try_for_each(|query| query.print(env))
}

/// `--dry-run`: loads the main class without initializing it, and ends the process.
pub fn dry_run(mut options: Options, classes: JImage, entry: &Entry) -> std::result::Result<Infallible, BootError> {
    options.set_entry(entry, &[]);
    boot_and_end(options, classes, |env| super::load_main(env, entry).map(drop))
}

fn boot_and_end(
    options: Options,
    classes: JImage,
    body: impl FnOnce(&mut Env) -> Result<()> + Send,
) -> std::result::Result<Infallible, BootError> {
    thread::with_stack(options.stack_size, || {
        let mut env = boot(configure(options, classes, vm::Extensions::default()))?;
        let outcome = print_preludes(&mut env).and_then(|()| body(&mut env));
        super::end(&mut env, outcome)
    })
}

impl Query {
    /// Prints the class library's answer and ends the process. Returns only if the VM does not start.
    pub fn answer(&self, mut options: Options, classes: JImage) -> std::result::Result<Infallible, BootError> {
        if matches!(self, Self::Validation) {
            options.set_property("jdk.module.validation", "true");
        }
        boot_and_end(options, classes, |env| self.print(env))
    }

    fn print(&self, env: &mut Env) -> Result<()> {
        match self {
            &Self::Version { on_stderr } => version_props::PRINT.call(env, &[on_stderr.into()])?,
            // The boot has done it.
            Self::Validation => return Ok(()),
            Self::Modules => launcher_helper::LIST_MODULES.call(env, &[])?,
            Self::Settings(option) => {
                let options = crate::options();
                let sizes = [options.heap.initial_bytes, options.max_heap, Some(options.stack_size as u64)];
                let [initial, max, stack] = sizes.map(|size| (size.unwrap_or(0) as i64).into());
                let arguments = [true.into(), env.new_string(option)?.into(), initial, max, stack];
                launcher_helper::SHOW_SETTINGS.call(env, &arguments)?
            }
            Self::Module(name) => {
                let name = env.new_string(name)?;
                launcher_helper::DESCRIBE_MODULE.call(env, &[name.into()])?
            }
        };
        Ok(())
    }
}
