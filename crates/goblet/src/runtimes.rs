//! Finds the runtime that a build puts around its image.

use std::path::{Path, PathBuf};

use builder::Runtime;
use classpath::{Error, Result};

const SMALL_RUNTIME: &str = "goblet-runtime";
const STATIC_RUNTIME: &str = "goblet-static-runtime";
const HOW_TO_GET: &str = "copy it from the folder that goblet came from, or install goblet with its runtimes: \
                          `cargo install --locked --path crates/goblet`";

/// Cargo and the release script both put the runtimes there.
fn beside_goblet(name: &str) -> PathBuf {
    std::env::current_exe().unwrap_or_default().with_file_name(name)
}

/// `given` is the value of `--runtime`. By default it is the runtime without the builder. Goblet holds the same
/// runtime, so it serves instead if it was copied or upgraded alone.
pub(crate) fn choose_dynamic(given: Option<PathBuf>, warn: impl FnOnce(&str)) -> Result<Runtime> {
    if let Some(given) = given {
        return Runtime::open(&given, target::host::ARCHITECTURE);
    }
    let small = beside_goblet(SMALL_RUNTIME);
    Runtime::open(&small, target::host::ARCHITECTURE).or_else(|error| {
        let problem = match small.exists() {
            true => format!("{} ({})", error.failure, error.cause),
            false => format!("there is no `{}`", small.display()),
        };
        warn(&format!("{problem}, so the executable holds all of goblet; {HOW_TO_GET}"));
        Runtime::open(Path::new("/proc/self/exe"), target::host::ARCHITECTURE)
    })
}

pub(crate) fn choose_static(given: Option<PathBuf>) -> Result<Runtime> {
    let failure = |cause: String, hint: &str| Error::new("cannot build a static executable", cause, hint);
    let path = given.clone().unwrap_or_else(|| beside_goblet(STATIC_RUNTIME));
    if given.is_none() && !path.exists() {
        return Err(failure(format!("there is no `{}`", path.display()), HOW_TO_GET));
    }
    let runtime = Runtime::open(&path, target::host::ARCHITECTURE)?;
    if !runtime.is_static() {
        let hint = match given {
            Some(_) => "leave out `--runtime`",
            None => {
                "install glibc's `libc.a` (package `libc6-dev` or `glibc-static`), then run \
                 `cargo clean --release -p goblet` and install goblet again"
            }
        };
        return Err(failure(format!("`{}` is linked dynamically", path.display()), hint));
    }
    Ok(runtime)
}
