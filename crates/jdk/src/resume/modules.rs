//! The JDK's modules, as `ModuleFinder.ofSystem` finds them in an image.

use vm::bindings::{module_bootstrap, set, system_module_finders};
use vm::{Env, Result};

/// The library's ready-made list has every module of the building JDK, with those whose classes the executable lacks.
pub fn limit_system_modules(env: &mut Env, modules: &[String]) -> Result<()> {
    env.scope(|env| {
        let names: Vec<_> = modules.iter().map(|name| env.new_string(name).map(Some)).collect::<Result<_>>()?;
        let [none, names] = [env.new_objects(&[])?, env.new_objects(&names)?];
        // As roots they would have to be found, and `--limit-modules` may have hidden some.
        let (roots, others) = (set::OF.call(env, &[none.into()])?, set::OF.call(env, &[names.into()])?);
        let all = module_bootstrap::UNLIMITED_FINDER.get(env);
        let finder = module_bootstrap::LIMIT_FINDER.call(env, &[all.into(), roots, others])?;
        system_module_finders::CACHED_SYSTEM_MODULE_FINDER.set(env, finder.object());
        Ok(())
    })
}
