//! Finds the runtime that a build puts around its image.

use std::path::PathBuf;

use image::{Error, Result};

/// Cargo and the release script both put it beside goblet.
const STATIC_RUNTIME: &str = "goblet-static-runtime";

/// `None` stands for the running goblet.
pub(crate) fn choose(given: Option<PathBuf>, is_static: bool) -> Result<Option<PathBuf>> {
    if !is_static {
        return Ok(given);
    }
    let failure = |cause: String, hint: &str| Error::new("cannot build a static executable", cause, hint);
    let beside_goblet = || std::env::current_exe().unwrap_or_default().with_file_name(STATIC_RUNTIME);
    let runtime = given.clone().unwrap_or_else(beside_goblet);
    if given.is_none() && !runtime.exists() {
        let hint = "copy it from the folder that goblet came from, or install both with \
                    `cargo install --locked --path crates/goblet`";
        return Err(failure(format!("there is no `{}`", runtime.display()), hint));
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
    Ok(Some(runtime))
}
