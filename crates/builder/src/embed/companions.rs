//! The files that a program's own launcher reads beside its jar, and that no manifest names.

use std::path::PathBuf;

use classpath::{ClassPath, Folder, Jar, Result, Source};

/// For each launcher's main class, the folders that hold the rest of the program.
const LAUNCHERS: &[(&str, &[&str])] = &[("io.quarkus.bootstrap.runner.QuarkusEntryPoint", &["app", "lib", "quarkus"])];

/// Each comes with its place relative to the launcher's jar.
#[derive(Default)]
pub(crate) struct Companions {
    pub(super) jars: Vec<(PathBuf, Source)>,
    pub(super) other_files: Vec<(PathBuf, Vec<u8>)>,
}

impl Companions {
    pub(super) fn open(class_path: &ClassPath) -> Result<Self> {
        let (mut found, entries) = (Self::default(), class_path.entries());
        let Some(classpath::Entry { source: Source::Jar(jar), real_path, .. }) = entries.first() else {
            return Ok(found);
        };
        let main_class = jar.manifest().and_then(|manifest| manifest.get("Main-Class"));
        let names =
            LAUNCHERS.iter().filter(|(launcher, _)| Some(*launcher) == main_class).flat_map(|(_, names)| *names);
        for name in names.filter(|name| real_path.with_file_name(name).is_dir()) {
            let folder = Folder::new(real_path.with_file_name(name));
            for file in folder.files()?.iter().filter(|file| !file.split('/').any(|part| part.starts_with('.'))) {
                let (path, place) = (folder.path().join(file), [name, file.as_str()].iter().collect());
                if path.canonicalize().is_ok_and(|real| entries.iter().any(|entry| entry.real_path == real)) {
                    continue;
                } else if file.ends_with(".jar") {
                    found.jars.push((place, Source::Jar(Box::new(Jar::open(&path)?))));
                } else if file.ends_with(".dat") {
                    found.other_files.push((place, folder.read(file)?.unwrap_or_default()));
                }
            }
        }
        Ok(found)
    }
}
