//! Truffle's part in initializing a context during a build. Its entry points are private ones for GraalVM's builder.

use std::path::Path;

use vm::bindings::{management_factory, map};
use vm::{Env, Handle, Link, Loader, Result, Symbol, Value};

/// Truffle reads the ids of the languages from this.
pub const PROPERTY: &str = "polyglot.image-build-time.PreinitializeContexts";

/// The languages unpack their files into `scratch`. The context keeps their paths relative to that.
pub fn properties(scratch: &Path) -> Vec<(String, String)> {
    vec![("polyglot.engine.userResourceCache".to_owned(), scratch.display().to_string())]
}

/// Returns one of the ids that no language has, if there is one. Truffle would pass it over.
pub fn run(env: &mut Env, loader: Link<Loader>, languages: &str) -> Result<Option<String>> {
    let server =
        call(env, loader, "com/oracle/truffle/api/impl/GobletLateServer", ("create", "()Ljava/lang/Object;"), &[])?;
    management_factory::CLASS.initialize(env)?;
    management_factory::PLATFORM_M_BEAN_SERVER.set(env, server);
    call(env, loader, "org/graalvm/polyglot/Engine$ImplHolder", ("preInitializeEngine", "()V"), &[])?;
    management_factory::PLATFORM_M_BEAN_SERVER.set(env, None);
    let known =
        call(env, loader, "com/oracle/truffle/polyglot/LanguageCache", ("languages", "()Ljava/util/Map;"), &[])?;
    for id in languages.split(',') {
        let key = env.new_string(id)?.into();
        if map::GET.call(env, known.expect("a map"), &[key])?.object().is_none() {
            return Ok(Some(id.to_owned()));
        }
    }
    call(env, loader, "com/oracle/truffle/api/impl/ThreadLocalHandshake", ("resetNativeImageState", "()V"), &[])?;
    // With no folder, the next use finds the cache of the user who runs the executable.
    let reset = ("setTestCacheRoot", "(Ljava/nio/file/Path;Z)V");
    call(env, loader, "com/oracle/truffle/polyglot/InternalResourceRoots", reset, &[Value::NULL, false.into()])?;
    Ok(None)
}

fn call<'s>(
    env: &mut Env<'s>,
    loader: Link<Loader>,
    class: &str,
    (name, descriptor): (&str, &str),
    arguments: &[Value],
) -> Result<Option<Handle<'s>>> {
    let class = env.require_class(loader, Symbol::new(class))?;
    env.initialize(class)?;
    let method = env.method(class, name, descriptor)?;
    let result = env.call(method, arguments)?;
    Ok(if descriptor.ends_with(';') { result.object() } else { None })
}

/// A native's frame pins a virtual thread.
pub(crate) fn run_pinned<'s>(env: &mut Env<'s>, action: Handle) -> Result<Option<Handle<'s>>> {
    Ok(env.call_method(action, "get", "()Ljava/lang/Object;", &[])?.object())
}
