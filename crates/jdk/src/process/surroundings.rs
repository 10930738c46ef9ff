//! What the program's own code finds around it when it runs during a build.

use std::ffi::OsString;
use std::sync::{Mutex, MutexGuard};

use vm::{Env, Result};

/// What the program's code is shown, besides the user and the working directory.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    pub environment: Vec<(OsString, OsString)>,
    /// These win over the VM's options.
    pub properties: Vec<(String, String)>,
}

#[derive(Default)]
struct Hosting(Mutex<Option<Surroundings>>);

impl vm::Component for Hosting {}

pub(crate) fn surroundings() -> MutexGuard<'static, Option<Surroundings>> {
    vm::isolate().state::<Hosting>().0.lock().unwrap()
}

/// Call this before waiting without a time limit. In a build no other thread runs, so that wait would never end.
pub(crate) fn check_endless_wait(env: &mut Env) -> Result<()> {
    if !vm::isolate().config.building || vm::thread::is_interrupted(env) {
        return Ok(());
    }
    let message = "this would wait forever, since no other thread runs while goblet builds an executable";
    Err(env.throw("java/lang/IllegalStateException", message))
}
