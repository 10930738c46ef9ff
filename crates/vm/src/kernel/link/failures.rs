//! A constant that failed to resolve fails in the same way ever after (JVMS 5.4.3).
//!
//! A failure is kept as text, so that it holds no class. An image keeps none: what a build tried ahead of time, the
//! program has not tried yet. Fields and methods need no record, since their look-up always ends alike.

use std::sync::MutexGuard;

use rustc_hash::FxHashMap;

use crate::meta::{Constant, Resolved};
use crate::{Class, Env, Handle, Link, Result, Throw, isolate};

#[derive(Clone)]
struct Summary {
    class: String,
    message: Option<String>,
}

#[derive(Clone)]
pub(super) struct Failure {
    error: Summary,
    cause: Option<Summary>,
}

pub(super) type Failures = FxHashMap<(Link<Class>, u16), Failure>;

/// Nothing reaches a safepoint while it holds these.
fn failures() -> MutexGuard<'static, Failures> {
    super::state().failures.lock().unwrap()
}

impl Summary {
    fn of(env: &Env, exception: Handle) -> Self {
        Self { class: exception.class().name.to_string(), message: env.message_of(exception) }
    }

    /// As on `java`, only the boot loader is asked for the class, so one of the program's is not found.
    fn recreate<'s>(&self, env: &mut Env<'s>) -> Result<Handle<'s>> {
        match env.initialized_class(&self.class) {
            // Not every exception has a constructor that takes a message.
            Ok(_) => env.bare_error(&self.class, self.message.as_deref()),
            Err(throw) => {
                env.catch_only(throw, "java/lang/NoClassDefFoundError")?;
                env.bare_error("java/lang/NoClassDefFoundError", Some(&self.class))
            }
        }
    }
}

impl Failure {
    fn of(env: &Env, class: Link<Class>, index: u16, error: Handle) -> Self {
        let (mut summary, cause) = (Summary::of(env, error), env.cause_of(error).map(|cause| Summary::of(env, cause)));
        let subject = match class.constant(index) {
            Constant::Class(name) | Constant::MethodType(name) | Constant::Dynamic { name, .. } => Some(name),
            Constant::MethodHandle { member, .. } => class.constant(member).member().map(|member| member.name),
            // `java` repeats no cause for a call site.
            _ => return Self { error: summary, cause: None },
        };
        summary.message = summary.message.or(subject.map(|subject| subject.to_string()));
        Self { error: summary, cause }
    }

    fn throw(&self, env: &mut Env) -> Throw {
        let mut make = || {
            let error = self.error.recreate(env)?;
            let cause = self.cause.as_ref().map(|cause| cause.recreate(env)).transpose()?;
            crate::kernel::exception::set_cause(error, cause.unwrap_or(error));
            Ok(error)
        };
        make().map_or_else(|throw| throw, |error| env.throw_object(error))
    }
}

/// Resolves the constant at `index` and has `fill` store the result in its entry, unless it has failed before.
///
/// If threads race for a class or a call site, the first to end decides for all. For another constant, `java` lets a
/// thread keep its own outcome, and a value prevails afterwards.
pub(super) fn resolve_once<'s, T>(
    env: &mut Env<'s>,
    class: Link<Class>,
    index: u16,
    resolve: impl FnOnce(&mut Env<'s>) -> Result<T>,
    fill: impl FnOnce(&Resolved, T),
) -> Result<()> {
    let (key, entry) = ((class, index), &class.resolved[usize::from(index)]);
    let earlier = failures().get(&key).cloned();
    if let Some(failure) = earlier {
        return Err(failure.throw(env));
    }
    let first_decides = matches!(class.constant(index), Constant::Class(_) | Constant::InvokeDynamic { .. });
    let outcome = match resolve(env) {
        Ok(value) => Ok(value),
        // Running out of stack or memory says nothing about the constant.
        Err(throw) => Err(env.catch_only(throw, "java/lang/LinkageError")?),
    };
    let mut failures = failures();
    match (outcome, failures.get(&key).filter(|_| entry.is_empty()).cloned()) {
        (outcome, Some(failure)) if first_decides || outcome.is_err() => {
            drop(failures);
            return Err(failure.throw(env));
        }
        (Ok(value), _) => fill(entry, value),
        (Err(_), _) if first_decides && !entry.is_empty() => {}
        (Err(error), _) => {
            if !isolate().config.building {
                failures.insert(key, Failure::of(env, class, index, error));
            }
            return Err(env.throw_object(error));
        }
    }
    Ok(())
}
