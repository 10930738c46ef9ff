//! Finds the runtime that a build puts around its image.

use std::path::{Path, PathBuf};

use builder::{Product, Runtime};
use classpath::{Error, Result};

const SMALL_RUNTIME: &str = "goblet-runtime";
const STATIC_RUNTIME: &str = "goblet-static-runtime";
const HOW_TO_GET: &str = "copy it from the folder that goblet came from, or install goblet with its runtimes: \
                          `cargo install --locked --path crates/goblet`";

const OWN_FILE: &str = "/proc/self/exe";

// Cargo installs only binaries, so goblet carries the runtime that is a shared object, in a section that is not loaded.
#[cfg(not(test))]
#[expect(unsafe_code, reason = "only the assembler can make such a section")]
mod carried {
    /// An incremental build sees a change to the text, but not to the file.
    const DIGEST: u64 = {
        let (mut digest, mut rest) = (0u64, launcher::RUNTIME_MARK.as_bytes());
        while let [first, others @ ..] = rest {
            (digest, rest) = (digest.wrapping_mul(31).wrapping_add(*first as u64), others);
        }
        digest
    };

    std::arch::global_asm!(
        ".pushsection .goblet.library, \"\", %progbits /* {} */",
        concat!(".incbin \"", env!("LIBRARY_RUNTIME"), "\""),
        ".popsection",
        const DIGEST,
    );
}

/// For a library, or an executable that is position-independent.
pub(crate) fn choose_shared(given: Option<PathBuf>, product: Product) -> Result<Runtime> {
    Runtime::open(given.as_deref().unwrap_or(Path::new(OWN_FILE)), target::host::ARCHITECTURE, product)
}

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
    let open = |path: PathBuf| (path.clone(), Runtime::open(&path, target::host::ARCHITECTURE, Product::Executable));
    let mut found = candidates(name).into_iter().map(open);
    let first = found.next().expect("there is a place beside goblet");
    if first.1.is_ok() { first } else { found.find(|(_, runtime)| runtime.is_ok()).unwrap_or(first) }
}

/// `given` is the value of `--runtime`. By default it is the runtime without the builder. Goblet holds the same
/// runtime, so it serves instead if it was copied or upgraded alone.
pub(crate) fn choose_dynamic(given: Option<PathBuf>, warn: impl FnOnce(&str)) -> Result<Runtime> {
    if let Some(given) = given {
        return Runtime::open(&given, target::host::ARCHITECTURE, Product::Executable);
    }
    let (small, runtime) = find(SMALL_RUNTIME);
    runtime.or_else(|error| {
        let problem = match small.exists() {
            true => format!("{} ({})", error.failure, error.cause),
            false => format!("there is no `{}`", small.display()),
        };
        warn(&format!("{problem}, so the executable holds all of goblet; {HOW_TO_GET}"));
        Runtime::open(Path::new(OWN_FILE), target::host::ARCHITECTURE, Product::Executable)
    })
}

pub(crate) fn choose_static(given: Option<PathBuf>) -> Result<Runtime> {
    let failure = |cause: String, hint: &str| Error::new("cannot build a static executable", cause, hint);
    let open = |path: &PathBuf| (path.clone(), Runtime::open(path, target::host::ARCHITECTURE, Product::Executable));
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
