//! Applies the options that the library reads during its boot, and that an executable can still be given at start.

use vm::{Env, Result, Value};

use super::initialized;

const BOOTSTRAP: &str = "jdk/internal/module/ModuleBootstrap";

pub(super) fn apply(env: &mut Env) -> Result<()> {
    let options = crate::options();
    if options.enable_preview {
        let copies = [
            ("jdk/internal/misc/PreviewFeatures", "ENABLED"),
            ("java/lang/runtime/SwitchBootstraps", "previewEnabled"),
        ];
        for (class, field) in copies {
            initialized(class).inspect(|&class| env.set_static_field(class, field, true));
        }
    }
    if options.late_grants.is_empty() { Ok(()) } else { grant(env, &options.late_grants) }
}

/// Repeats the end of the module system's boot, whose methods each take their properties out again.
fn grant(env: &mut Env, properties: &[(String, String)]) -> Result<()> {
    for (name, value) in properties {
        let arguments = [env.new_string(name)?.into(), env.new_string(value)?.into()];
        let descriptor = "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;";
        env.call_static("java/lang/System", "setProperty", descriptor, &arguments)?;
    }
    let layer = env.call_static("java/lang/ModuleLayer", "boot", "()Ljava/lang/ModuleLayer;", &[])?;
    for method in ["addExtraReads", "addExtraExportsAndOpens"] {
        env.call_static(BOOTSTRAP, method, "(Ljava/lang/ModuleLayer;)V", &[layer])?;
    }
    let modules = env.call_static(BOOTSTRAP, "decodeEnableNativeAccess", "()Ljava/util/Set;", &[])?;
    let (descriptor, warns) = ("(Ljava/lang/ModuleLayer;Ljava/util/Set;Z)V", Value::from(true));
    env.call_static(BOOTSTRAP, "addEnableNativeAccess", descriptor, &[layer, modules, warns])?;
    if properties.iter().any(|(name, _)| name == "jdk.module.illegal.native.access") {
        let descriptor = "()Ljdk/internal/module/ModuleBootstrap$IllegalNativeAccess;";
        let (mode, class) =
            (env.call_static(BOOTSTRAP, "addIllegalNativeAccess", descriptor, &[])?, env.boot_class(BOOTSTRAP)?);
        env.set_static_field(class, "ILLEGAL_NATIVE_ACCESS", mode);
    }
    Ok(())
}
