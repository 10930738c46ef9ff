//! Finds the runtime that a build puts around its image, if that is not the running goblet.

use std::path::PathBuf;

use image::{Error, Result};

const SMALL_RUNTIME: &str = "goblet-runtime";
const STATIC_RUNTIME: &str = "goblet-static-runtime";
const HOW_TO_GET: &str = "copy it from the folder that goblet came from, or install goblet with its runtimes: \
                          `cargo install --locked --path crates/goblet`";

/// Cargo and the release script both put the runtimes there.
fn beside_goblet(name: &str) -> PathBuf {
    std::env::current_exe().unwrap_or_default().with_file_name(name)
}

/// The runtime without the builder, unless goblet was copied without it.
pub(crate) fn small(warn: impl FnOnce(&str)) -> Option<PathBuf> {
    let runtime = beside_goblet(SMALL_RUNTIME);
    if !runtime.exists() {
        warn(&format!("there is no `{}`, so the executable holds all of goblet; {HOW_TO_GET}", runtime.display()));
        return None;
    }
    Some(runtime)
}

pub(crate) fn choose_static(given: Option<PathBuf>) -> Result<PathBuf> {
    let failure = |cause: String, hint: &str| Error::new("cannot build a static executable", cause, hint);
    let runtime = given.clone().unwrap_or_else(|| beside_goblet(STATIC_RUNTIME));
    if given.is_none() && !runtime.exists() {
        return Err(failure(format!("there is no `{}`", runtime.display()), HOW_TO_GET));
    }
    if !image::is_static_runtime(&runtime)? {
        let hint = match given {
            Some(_) => "leave out `--runtime`",
            None => {
                "install glibc's `libc.a` (package `libc6-dev` or `glibc-static`), then run \
                 `cargo clean --release -p goblet` and install goblet again"
            }
        };
        return Err(failure(format!("`{}` is linked dynamically", runtime.display()), hint));
    }
    Ok(runtime)
}
