//! Reaches the Java code of the JDK's tools.

use vm::bindings::{StaticMethod, module, module_bootstrap, modules};
use vm::{Env, Handle, Result, Value};

/// Makes the classes of a module of the JDK loadable, if the program has not resolved it.
pub(crate) fn load_module(env: &mut Env, name: &str) -> Result<()> {
    if jdk::closed_world::is_closed() {
        let message =
            format!("this needs the module {name}, which `--closed-world` left out: build without that option");
        return Err(env.throw("java/lang/UnsupportedOperationException", message));
    }
    env.scope(|env| {
        let name = env.new_string(name)?;
        let loaded = modules::LOAD_MODULE.call(env, &[name.into()])?.object();
        // Only the boot lets the JDK's modules load their libraries without a warning.
        let layer = loaded.and_then(|loaded| module::LAYER.get(env, loaded));
        let (trusted, warns) = (module_bootstrap::JDK_NATIVE_ACCESS_MODULES.get(env), false);
        module_bootstrap::ADD_ENABLE_NATIVE_ACCESS.call(env, &[layer.into(), trusted.into(), warns.into()]).map(drop)
    })
}

/// Calls a method that returns a text as a `byte[]`.
pub(crate) fn call_for_text(env: &mut Env, method: StaticMethod, arguments: &[Value]) -> Result<String> {
    let bytes = method.call(env, arguments)?;
    Ok(bytes.object().map(|bytes| String::from_utf8_lossy(env.elements(bytes)).into_owned()).unwrap_or_default())
}

/// An exception's class and message.
pub(crate) fn summarize(env: &Env, exception: Handle) -> String {
    let message = env.message_of(exception).map(|message| format!(": {message}"));
    format!("{}{}", exception.class(), message.unwrap_or_default())
}
