//! Finds the runtime that a build puts around its image.

use std::path::{Path, PathBuf};

use builder::{Product, Runtime};
use classpath::{Error, Result};
use target::{Architecture, host};

const SMALL_RUNTIME: &str = "goblet-runtime";
const STATIC_RUNTIME: &str = "goblet-static-runtime";
/// A file of its own only for another machine.
const LIBRARY_RUNTIME: &str = "goblet-library-runtime";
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
pub(crate) fn choose_shared(architecture: Architecture, given: Option<PathBuf>, product: Product) -> Result<Runtime> {
    match given.or_else(|| (architecture == host::ARCHITECTURE).then(|| OWN_FILE.into())) {
        Some(path) => Runtime::open(&path, architecture, product),
        None => find(LIBRARY_RUNTIME, architecture, product).map(|(_, runtime)| runtime),
    }
}

/// The places to look in. Cargo and the release script put the runtimes beside goblet, a system's package among its
/// private files, and a copy of goblet alone may have left them on the `PATH`. Those for another machine end in its
/// name, unless they are still where Cargo has built them.
fn candidates(name: &str, architecture: Architecture) -> Vec<PathBuf> {
    let folder = std::env::current_exe().unwrap_or_default().with_file_name("");
    let private = ["../libexec/goblet", "../lib/goblet"].map(|it| folder.join(it));
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&on_path).filter(|folder| folder.is_absolute());
    let folders = [folder.clone()].into_iter().chain(private).chain(on_path);
    if architecture == host::ARCHITECTURE {
        return folders.map(|folder| folder.join(name)).collect();
    }
    let (machine, binary) = (architecture.linux_name(), if name == LIBRARY_RUNTIME { "goblet" } else { name });
    // A goblet that Cargo has built for another machine lies one folder deeper than one for Cargo's own.
    let triple = format!("{machine}-unknown-linux-gnu");
    let built = [format!("../{triple}"), format!("../../{triple}"), "../..".to_owned()].map(|it| folder.join(it));
    let built = built.into_iter().flat_map(|it| ["release", "debug"].map(|profile| it.join(profile).join(binary)));
    folders.map(|folder| folder.join(format!("{name}-{machine}"))).chain(built).collect()
}

/// The first that was built with this goblet.
fn find(name: &str, architecture: Architecture, product: Product) -> Result<(PathBuf, Runtime)> {
    let (places, mut unfit) = (candidates(name, architecture), None);
    for path in places.iter().filter(|path| path.exists()) {
        match Runtime::open(path, architecture, product) {
            Ok(runtime) => return Ok((path.clone(), runtime)),
            Err(error) => _ = unfit.get_or_insert(format!("{} ({})", error.failure, error.cause)),
        }
    }
    let machine = architecture.linux_name();
    let hint = match architecture == host::ARCHITECTURE {
        true => HOW_TO_GET.to_owned(),
        false => format!(
            "copy `{name}-{machine}` from goblet's release, or build it in goblet's checkout with \
             `cargo build --release --target {machine}-unknown-linux-gnu`; `--runtime` names one in another place"
        ),
    };
    let cause = unfit.unwrap_or_else(|| format!("there is no `{}`", places[0].display()));
    Err(Error::new(format!("cannot find the runtime for {machine}-linux"), cause, hint))
}

/// `given` is the value of `--runtime`. By default it is the runtime without the builder. Goblet holds the same
/// runtime for its own machine, so it serves instead if it was copied or upgraded alone.
pub(crate) fn choose_dynamic(
    architecture: Architecture,
    given: Option<PathBuf>,
    warn: impl FnOnce(&str),
) -> Result<Runtime> {
    if let Some(given) = given {
        return Runtime::open(&given, architecture, Product::Executable);
    }
    match find(SMALL_RUNTIME, architecture, Product::Executable) {
        Err(error) if architecture == host::ARCHITECTURE => {
            warn(&format!("{}, so the executable holds all of goblet; {HOW_TO_GET}", error.cause));
            Runtime::open(Path::new(OWN_FILE), architecture, Product::Executable)
        }
        found => found.map(|(_, runtime)| runtime),
    }
}

pub(crate) fn choose_static(architecture: Architecture, given: Option<PathBuf>) -> Result<Runtime> {
    let failure = |cause: String, hint: &str| Error::new("cannot build a static executable", cause, hint);
    let (path, runtime) = match &given {
        Some(path) => (path.clone(), Runtime::open(path, architecture, Product::Executable)?),
        None => find(STATIC_RUNTIME, architecture, Product::Executable).map_err(|it| failure(it.cause, &it.hint))?,
    };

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
