//! Has the class library answer a [`Query`].

use std::convert::Infallible;

use classpath::JImage;
use vm::bindings::{launcher_helper, version_props};
use vm::{Env, Result, thread};

use super::boot::{BootError, boot, configure};
use crate::options::{Options, Query};

pub(super) fn print_preludes(env: &mut Env) -> Result<()> {
    crate::options().preludes.iter().try_for_each(|query| query.print(env))
}

impl Query {
    /// Prints the class library's answer and ends the process. Returns only if the VM does not start.
    pub fn answer(&self, options: Options, classes: JImage) -> std::result::Result<Infallible, BootError> {
        thread::with_stack(options.stack_size, || {
            let mut env = boot(configure(options, classes, vm::Extensions::default()))?;
            let outcome = print_preludes(&mut env).and_then(|()| self.print(&mut env));
            super::end(&mut env, outcome)
        })
    }

    fn print(&self, env: &mut Env) -> Result<()> {
        match self {
            &Self::Version { on_stderr } => version_props::PRINT.call(env, &[on_stderr.into()])?,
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
