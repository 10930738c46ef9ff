//! A constant that failed to resolve fails in the same way ever after (JVMS 5.4.3).
//!
//! A failure is kept as text, so that it holds no class. An image keeps none: what a build tried ahead of time, the
//! program has not tried yet.

use std::sync::{Mutex, MutexGuard};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::meta::Constant;
use crate::unload::Freed;
use crate::{Class, Env, Handle, Link, Result, Throw, vm};

#[derive(Clone)]
struct Summary {
    /// The exception's class, or its nearest superclass in the boot loader.
    class: String,
    message: Option<String>,
}

type Failures = FxHashMap<(Link<Class>, u16), (Summary, Option<Summary>)>;

fn failures() -> MutexGuard<'static, Failures> {
    static FAILURES: Mutex<Failures> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    FAILURES.lock().unwrap()
}

impl Summary {
    fn of(env: &Env, exception: Handle) -> Self {
        let class = exception.class().ancestry().find(|class| class.loader.is_boot()).expect("a throwable");
        Self { class: class.name.to_string(), message: env.message_of(exception) }
    }

    /// Not every exception has a constructor that takes a message.
    fn recreate(&self, env: &mut Env) -> Result<Handle> {
        env.initialized_class(&self.class)?;
        env.bare_error(&self.class, self.message.as_deref())
    }
}

/// Runs `resolve` for the constant at `index`, unless that has failed before.
pub(super) fn remembering<T>(
    env: &mut Env,
    class: Link<Class>,
    index: u16,
    resolve: impl FnOnce(&mut Env) -> Result<T>,
) -> Result<T> {
    let earlier = failures().get(&(class, index)).cloned();
    if let Some((error, cause)) = earlier {
        let message = error.message.unwrap_or_default();
        return Err(match cause.map(|cause| cause.recreate(env)).transpose()? {
            Some(cause) => env.throw_caused(&error.class, message, cause),
            None => env.throw(&error.class, message),
        });
    }
    resolve(env).map_err(|throw| note(env, class, index, throw))
}

fn note(env: &Env, class: Link<Class>, index: u16, throw: Throw) -> Throw {
    // Running out of stack or memory says nothing about the constant.
    let Ok(error) = env.catch_only(throw, "java/lang/LinkageError") else { return Throw };
    if !vm().config.building {
        // `java` repeats no cause for a call site.
        let cause = env.cause_of(error).filter(|_| !matches!(class.constant(index), Constant::InvokeDynamic { .. }));
        let failure = (Summary::of(env, error), cause.map(|cause| Summary::of(env, cause)));
        failures().entry((class, index)).or_insert(failure);
    }
    env.throw_object(error)
}

pub(crate) fn forget(freed: &Freed) {
    failures().retain(|&(class, _), _| !freed.has(class));
}
