//! What every stage needs to work with the build's VM.

use classpath::Error;
use vm::meta::LoaderKind;
use vm::{Class, Env, Link, Throw};

pub(crate) fn is_jdk(class: Link<Class>) -> bool {
    matches!(class.loader.kind, LoaderKind::Boot | LoaderKind::Platform)
}

pub(crate) fn is_proxy(class: Link<Class>) -> bool {
    class.superclass.is_some_and(|parent| parent.name == "java/lang/reflect/Proxy")
}

/// Runs `step`, and drops its exception: the executable throws that itself if it ever gets there.
pub(crate) fn attempt<T>(env: &mut Env, step: impl FnOnce(&mut Env) -> vm::Result<T>) -> Option<T> {
    env.scope(|env| step(env).map_err(|throw| env.catch(throw)).ok())
}

/// Catches the pending exception and turns it into the build's failure.
pub(crate) fn failure(env: &Env, doing: &str, throw: Throw) -> Error {
    let hint = "if the program runs on `java`, this is a fault in goblet: please report it";
    Error::new(format!("cannot {doing}"), env.describe(env.catch(throw)), hint)
}
