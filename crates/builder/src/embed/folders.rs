//! Decides what the program's folders give to the executable, and where a run looks for the rest.
//!
//! | Folder | Embedded | At run time |
//! |---|---|---|
//! | Named by the command line | All that is exposed | Nothing more |
//! | The working directory, or one above it | Classes and `META-INF` | Resources beside the executable |
//! | Named by a manifest | Classes and `META-INF` | Classes and resources, where the manifest says |

use std::path::{Path, PathBuf};

use classpath::{ClassPath, Include, Result, Selection, Share, Source};

use crate::options::{BuildOptions, NamedResources};
use crate::progress::Progress;
use crate::requests::{Requests, metadata};

/// How many of the files that were left out the warning names.
const NAMED: usize = 8;

/// Where a run looks for what a folder did not give.
pub(super) struct Beside {
    /// Absolute, or relative to the executable's folder.
    pub(super) place: PathBuf,
    pub(super) shows_classes: bool,
}

/// Restricts each folder to its share. `places` are those of the class path.
///
/// Returns where a run looks on, for the class path and then the others.
pub(super) fn select<'a>(
    options: &BuildOptions,
    class_path: &mut ClassPath,
    places: &[PathBuf],
    others: impl Iterator<Item = &'a mut Source>,
    progress: &dyn Progress,
) -> Result<Vec<Option<Beside>>> {
    let mut others: Vec<_> = others.collect();
    let here = std::env::current_dir().unwrap_or_default();
    let real = |path: &Path| path.canonicalize().ok();
    let mut unreported: Vec<_> = class_path.entries().iter().map(|entry| entry.real_path.clone()).collect();
    unreported.extend(others.iter().map(|source| source.path()).chain([&*options.output]).filter_map(real));
    let mut selection = Selection { includes: options.includes.clone(), unreported, left_out: Vec::new() };

    let on_class_path = class_path.entries_mut().iter_mut().zip(places);
    let on_class_path = on_class_path
        .map(|(entry, place)| (&mut entry.source, entry.is_named, entry.in_manifest.as_ref().map(|_| place.clone())));
    let elsewhere = others.iter_mut().map(|source| (&mut **source, true, None));
    let mut besides = Vec::new();
    for (source, is_named, manifest_place) in on_class_path.chain(elsewhere) {
        let Source::Folder(folder) = source else {
            besides.push(None);
            continue;
        };
        let holds_the_project = real(folder.path()).is_some_and(|folder| here.starts_with(folder));
        if is_named && !holds_the_project {
            selection.apply(folder, Share::All)?;
        } else {
            let is_wanted = requests(options.named_resources.as_ref(), folder.path())?.resource_filter()?;
            selection.apply(folder, Share::Code(&is_wanted))?;
        }
        let own_folder = || holds_the_project.then(|| Beside { place: PathBuf::new(), shows_classes: false });
        besides.push(manifest_place.map(|place| Beside { place, shows_classes: true }).or_else(own_folder));
    }
    if let Some(named) = &options.named_resources {
        let on_class_path = class_path.entries_mut().iter_mut().map(|entry| &mut entry.source);
        named.exclusions.apply(on_class_path.chain(others.iter_mut().map(|source| &mut **source)))?;
    }
    for glob in selection.includes.iter().filter_map(Include::unmatched) {
        progress.warn(&format!("`--include {glob}` matches no file in a folder of the class path or the module path"));
    }
    if !selection.left_out.is_empty() {
        progress.warn(&describe(&selection.left_out));
    }
    Ok(besides)
}

fn requests(named: Option<&NamedResources>, folder: &Path) -> Result<Requests> {
    let Some(NamedResources { requests, metadata: paths, .. }) = named else { return Ok(Requests::default()) };
    let (mut requests, own) = (requests.clone(), folder.join(metadata::EMBEDDED));
    for path in paths.iter().chain(own.is_dir().then_some(&own)) {
        let read = if path.is_file() { metadata::read_resource_file } else { metadata::read_folder };
        read(path, &mut requests)?;
    }
    Ok(requests)
}

fn describe(left_out: &[PathBuf]) -> String {
    let quoted = |path: &PathBuf| format!("`{}`", classfile::printable(&path.to_string_lossy()));
    let names = left_out.iter().take(NAMED).map(quoted).collect::<Vec<_>>().join(", ");
    let rest = if left_out.len() > NAMED { format!(" and {} more", left_out.len() - NAMED) } else { String::new() };
    format!("left out of the executable: {names}{rest}; `--include GLOB` embeds more")
}
