//! `java.lang.ProcessEnvironment`.

use std::os::unix::ffi::OsStrExt;

use vm::{Env, Handle, Natives, Result, natives};

use crate::os::convert::array_of;

pub(in crate::os) const NATIVES: Natives = natives!("java/lang/ProcessEnvironment", [("environ", "()[[B", environ)]);

/// Names and values by turns.
fn environ<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let hosted = crate::process::surroundings().clone().map(|shown| shown.environment);
    let variables = hosted.unwrap_or_else(|| std::env::vars_os().collect());
    let strings: Vec<_> = variables.into_iter().flat_map(|(name, value)| [name, value]).collect();
    array_of(env, "[B", &strings, |env, string| env.new_primitive_array(string.as_bytes()))
}
