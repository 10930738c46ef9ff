//! Finds the runtime that a build puts around its image.

use std::path::{Path, PathBuf};

use builder::Runtime;
use classpath::{Error, Result};

const SMALL_RUNTIME: &str = "goblet-runtime";
const STATIC_RUNTIME: &str = "goblet-static-runtime";
const HOW_TO_GET: &str = "copy it from the folder that goblet came from, or install goblet with its runtimes: \
                          `cargo install --locked --path crates/goblet`";

/// The places to look in. Cargo and the release script put the runtimes beside goblet, a system's package among its
/// private files, and a copy of goblet alone may have left them on the `PATH`.
fn candidates(name: &str) -> Vec<PathBuf> {
    let folder = std::env::current_exe().unwrap_or_default().with_file_name("");
    let private = ["../libexec/goblet", "../lib/goblet"].map(|it| folder.join(it));
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&on_path).filter(|folder| folder.is_absolute());
    [folder.clone()].into_iter().chain(private).chain(on_path).map(|folder| folder.join(name)).collect()
}

/// The first that was built with this goblet, or else the place beside it.
fn find(name: &str) -> (PathBuf, Result<Runtime>) {
    let open = |path: PathBuf| (path.clone(), Runtime::open(&path, target::host::ARCHITECTURE));
    let mut found = candidates(name).into_iter().map(open);
    let first = found.next().expect("there is a place beside goblet");
    if first.1.is_ok() { first } else { found.find(|(_, runtime)| runtime.is_ok()).unwrap_or(first) }
}

/// `given` is the value of `--runtime`. By default it is the runtime without the builder. Goblet holds the same
/// runtime, so it serves instead if it was copied or upgraded alone.
pub(crate) fn choose_dynamic(given: Option<PathBuf>, warn: impl FnOnce(&str)) -> Result<Runtime> {
    if let Some(given) = given {
        return Runtime::open(&given, target::host::ARCHITECTURE);
    }
    let (small, runtime) = find(SMALL_RUNTIME);
    runtime.or_else(|error| {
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
    let open = |path: &PathBuf| (path.clone(), Runtime::open(path, target::host::ARCHITECTURE));
    let (path, runtime) = given.as_ref().map_or_else(|| find(STATIC_RUNTIME), open);
    if given.is_none() && !path.exists() {
        return Err(failure(format!("there is no `{}`", path.display()), HOW_TO_GET));
    }
    let runtime = runtime?;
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
