//! The real folders behind embedded ones. A file that the executable does not carry is looked for there.
//!
//! That is how a program finds, through its class path, the settings that an operator keeps beside the executable.
//! Nothing here runs until an embedded folder lacks a name or is listed.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use super::{embedded, path, process};

/// In the archive: what [`list`] makes of the overlays.
pub const OVERLAYS: &str = "overlays";

/// An embedded folder with a real one behind it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlay {
    /// In the archive.
    pub folder: String,
    /// Absolute, or relative to the executable's folder.
    pub real: PathBuf,
    /// Whether class files show through, besides other resources.
    pub shows_classes: bool,
}

/// Three words for each overlay, each ended by a zero byte.
pub fn list(overlays: &[Overlay]) -> Vec<u8> {
    let words = overlays.iter().flat_map(|it| {
        [it.folder.as_bytes(), it.real.as_os_str().as_bytes(), if it.shows_classes { b"classes" } else { b"" }]
    });
    words.flat_map(|word| word.iter().copied().chain([0])).collect()
}

pub fn parse(list: &[u8]) -> Vec<Overlay> {
    let words: Vec<&[u8]> = list.split(|&byte| byte == 0).collect();
    let overlay = |[folder, real, classes]: &[&[u8]; 3]| Overlay {
        folder: String::from_utf8_lossy(folder).into_owned(),
        real: OsStr::from_bytes(real).into(),
        shows_classes: !classes.is_empty(),
    };
    words.as_chunks().0.iter().map(overlay).collect()
}

static ACTIVE: OnceLock<Vec<Overlay>> = OnceLock::new();
static LISTED: LazyLock<Vec<Overlay>> =
    LazyLock::new(|| parse(embedded::archive().and_then(|it| it.file(OVERLAYS)?.as_slice()).unwrap_or_default()));

/// Puts these overlays, whose real paths are absolute, behind the folders of a build. Its archive lists those of a run.
pub fn show_in_build(overlays: Vec<Overlay>) {
    ACTIVE.get_or_init(|| overlays);
}

/// Whether a run can find classes that its build could not.
pub fn shows_classes() -> bool {
    LISTED.iter().any(|overlay| overlay.shows_classes)
}

fn overlays() -> &'static [Overlay] {
    match ACTIVE.get() {
        Some(overlays) => overlays,
        None if LISTED.is_empty() || vm::Isolate::current().is_none_or(|isolate| isolate.config.building) => &[],
        None => ACTIVE.get_or_init(|| {
            // Whoever can link to a set-user-ID executable chooses its folder.
            let home = process::image_folder().filter(|_| !process::is_privileged());
            let placed = |overlay: &Overlay| {
                let real =
                    if overlay.real.is_absolute() { overlay.real.clone() } else { home.as_ref()?.join(&overlay.real) };
                Some(Overlay { real: path::tidy(&real), ..overlay.clone() })
            };
            LISTED.iter().filter_map(placed).collect()
        }),
    }
}

/// The real path behind `embedded`, which is a path in the archive that starts with a slash.
pub(super) fn real_path(embedded: &[u8]) -> Option<CString> {
    overlays().iter().find_map(|overlay| {
        let rest = embedded.strip_prefix(b"/")?.strip_prefix(overlay.folder.as_bytes())?;
        let shows = matches!(rest, [] | [b'/', ..]) && (overlay.shows_classes || !rest.ends_with(b".class"));
        let folder = Some(overlay.real.as_os_str().as_bytes()).filter(|folder| *folder != b"/" || rest.is_empty());
        shows.then(|| path::c_string([folder.unwrap_or_default(), rest].concat()))
    })
}

/// The names that show through the embedded folder at this path.
pub(super) fn children(embedded: &str) -> Vec<Vec<u8>> {
    let Some(folder) = real_path(embedded.as_bytes()) else { return Vec::new() };
    let entries = Path::read_dir(path::as_path(&folder)).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().into_vec());
    names.filter(|name| real_path(&[embedded.as_bytes(), b"/", name].concat()).is_some()).collect()
}
