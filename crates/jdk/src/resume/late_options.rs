//! Applies the options that the library reads during its boot, and that an executable can still be given at start.

use vm::bindings::{module_bootstrap, module_layer, preview_features, switch_bootstraps, system};
use vm::{Env, Result, Value};

pub(super) fn apply(env: &mut Env) -> Result<()> {
    let options = crate::options();
    if options.enable_preview {
        for copy in [preview_features::ENABLED, switch_bootstraps::PREVIEW_ENABLED] {
            copy.member().class().initialized().inspect(|_| copy.set(env, true));
        }
    }
    if options.late_grants.is_empty() { Ok(()) } else { grant(env, &options.late_grants) }
}

/// Repeats the end of the module system's boot, whose methods each take their properties out again.
fn grant(env: &mut Env, properties: &[(String, String)]) -> Result<()> {
    for (name, value) in properties {
        let arguments = [env.new_string(name)?.into(), env.new_string(value)?.into()];
        system::SET_PROPERTY.call(env, &arguments)?;
    }
    let layer = module_layer::BOOT.call(env, &[])?;
    for method in [module_bootstrap::ADD_EXTRA_READS, module_bootstrap::ADD_EXTRA_EXPORTS_AND_OPENS] {
        method.call(env, &[layer])?;
    }
    let modules = module_bootstrap::DECODE_ENABLE_NATIVE_ACCESS.call(env, &[])?;
    let warns = Value::from(true);
    module_bootstrap::ADD_ENABLE_NATIVE_ACCESS.call(env, &[layer, modules, warns])?;
    if properties.iter().any(|(name, _)| name == "jdk.module.illegal.native.access") {
        let mode = module_bootstrap::ADD_ILLEGAL_NATIVE_ACCESS.call(env, &[])?;
        module_bootstrap::ILLEGAL_NATIVE_ACCESS.set(env, mode.object());
    }
    Ok(())
}
