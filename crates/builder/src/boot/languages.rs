//! Defines goblet's Truffle runtime in an executable that has Truffle, so that it is compiled ahead of time.

use classpath::Result;
use vm::bindings::class_loader;
use vm::link::loader_of;
use vm::{Env, Link, Method};

use crate::embed::Sources;
use crate::java::failure;
use crate::progress::Progress;

/// Returns the runtime's methods, which only reflection leads to. There are none if the program has no Truffle.
pub(super) fn define_truffle_runtime(
    env: &mut Env,
    sources: &Sources,
    progress: &dyn Progress,
) -> Result<Vec<Link<Method>>> {
    if !sources.has_truffle() {
        return Ok(Vec::new());
    }
    let defined = env.scope(|env| {
        let loader = class_loader::GET_SYSTEM_CLASS_LOADER.call(env, &[])?;
        let loader = loader_of(env, loader.object());
        let classes = match truffle::define_runtime(env, loader)? {
            Ok(classes) => classes,
            Err(refusal) => {
                progress.warn(&refusal);
                return Ok(Vec::new());
            }
        };
        let own = classes.iter().flat_map(|class| class.methods.values());
        let all = own.chain(truffle::accessor_constructors(env, loader)?);
        Ok(all.filter(|it| it.has_bytecode() && it.name != "<clinit>").collect())
    });
    defined.map_err(|throw| failure(env, "load the Truffle runtime", throw))
}
