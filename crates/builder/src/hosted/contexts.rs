//! Initializes a context of Truffle languages in the build, which the program's first `Context` then takes over.
//!
//! Truffle and its languages are written for that: it is what they do under GraalVM. All of their classes that it has
//! used stay initialized.

use classpath::{Error, Result};
use jdk::resume::hosting::{self, Surroundings};
use truffle::preinitialization::{self, PROPERTY};
use vm::bindings::system;
use vm::{Class, Env, Link, Loader};

use super::forget;
use super::unfit::{self, Unfit};
use crate::embed::Sources;
use crate::initialize::Choice;
use crate::java::{attempt, failure};
use crate::progress::Progress;

/// Does nothing unless the build's options ask for it. Returns the program's classes that stay initialized.
pub(crate) fn preinitialize_context(
    env: &mut Env,
    loader: Link<Loader>,
    sources: &Sources,
    progress: &dyn Progress,
) -> Result<Vec<Link<Class>>> {
    let languages = attempt(env, |env| {
        let name = env.new_string(PROPERTY)?.into();
        Ok(system::GET_PROPERTY.call(env, &[name])?.object().map(|value| env.string(value)))
    });
    let Some(languages) = languages.flatten().filter(|it| !it.is_empty()) else { return Ok(Vec::new()) };
    let refuse = |cause: String, hint: &str| Error::new(format!("cannot pre-initialize `{languages}`"), cause, hint);
    if !sources.has_truffle() {
        return Err(refuse(
            "Truffle is not on the class path or the module path".into(),
            &format!("leave out `-D{PROPERTY}`"),
        ));
    }
    let scratch = tempfile::tempdir().map_err(|it| refuse(it.to_string(), "set TMPDIR to a writable folder"))?;
    let surroundings =
        Surroundings { environment: Vec::new(), properties: preinitialization::properties(scratch.path()) };

    let initialized_before = unfit::initialized_in_boot_loader().collect();
    hosting::begin(env, surroundings).map_err(|throw| failure(env, "set the build's properties", throw))?;
    let outcome = env.scope(|env| preinitialization::run(env, loader, &languages));
    let hint = format!("leave the language out of `-D{PROPERTY}`, or add its jars");
    let unknown = outcome.map_err(|throw| refuse(env.describe(env.catch(throw)), &hint))?;
    if let Some(unknown) = unknown {
        return Err(refuse(format!("no language has the id `{unknown}`"), &hint));
    }
    let end = |env: &mut Env| hosting::end(env).map_err(|throw| failure(env, "put the context away", throw));
    // A language loads its own again when it takes the context over. Truffle's is replaced by goblet's natives.
    env.scope(|env| hosting::forget_libraries(env, loader))
        .map_err(|throw| failure(env, "put the context away", throw))?;
    end(env)?;
    let of_library = Unfit::new(env, &|_| Choice::Force).library_classes(&initialized_before);
    let initialized = forget::unasked_classes(env, &|_| Choice::Force, &of_library, true, progress)?;
    end(env).map(|()| initialized)
}
