//! A class path: folders and jars, searched in the order that `java` searches them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use percent_encoding::percent_decode_str;

use crate::{Error, Folder, Jar, Result};

/// For files that [`Source::files`] lists, their new contents, or none to take them out.
pub type Changes = BTreeMap<String, Option<Vec<u8>>>;

pub enum Source {
    Folder(Folder),
    Jar(Box<Jar>),
}

impl Source {
    /// The path as it was named.
    pub fn path(&self) -> &Path {
        match self {
            Source::Folder(folder) => folder.path(),
            Source::Jar(jar) => jar.path(),
        }
    }

    pub fn read(&self, name: &str) -> Result<Option<Cow<'_, [u8]>>> {
        match self {
            Source::Folder(folder) => Ok(folder.read(name)?.map(Cow::Owned)),
            Source::Jar(jar) => jar.read(name),
        }
    }

    pub fn files(&self) -> Result<Vec<String>> {
        match self {
            Source::Folder(folder) => folder.files(),
            Source::Jar(jar) => Ok(jar.files().into_iter().map(str::to_owned).collect()),
        }
    }

    /// From now on, this value shows the changes. Nothing is written.
    pub fn change(&mut self, changes: Changes) -> Result<()> {
        match self {
            _ if changes.is_empty() => {}
            Source::Folder(folder) => folder.change(changes)?,
            Source::Jar(jar) => **jar = jar.changed(&changes)?,
        }
        Ok(())
    }
}

pub struct Entry {
    pub source: Source,
    /// Absolute and without links, unless it does not exist.
    pub real_path: PathBuf,
    /// Whether the user named it, and not only a jar's `Class-Path`.
    pub is_named: bool,
    /// The position of the first jar whose `Class-Path` names it, and the path that stands there.
    pub in_manifest: Option<(usize, PathBuf)>,
}

/// What a `Class-Path` names: its path on this machine, and its [`Entry::in_manifest`].
type Reference = (PathBuf, (usize, PathBuf));

/// Where a file is, and its contents.
pub type Found<'a> = (&'a Entry, Cow<'a, [u8]>);

#[derive(Default)]
pub struct ClassPath {
    entries: Vec<Entry>,
}

/// The value that `java` gives `java.class.path` for this `-cp`: `dir/*` stands for the jars in `dir`, here by name.
pub fn expand_class_path(option: &OsStr) -> Vec<PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name()).collect();
    env::split_paths(option).flat_map(|element| expand_wildcard(element, list)).collect()
}

/// The same for one element. `list` gives the names in a folder.
pub fn expand_wildcard(element: PathBuf, list: impl Fn(&Path) -> Vec<OsString>) -> Vec<PathBuf> {
    let Some(folder) = element.parent().filter(|_| element.ends_with("*") && !element.exists()) else {
        return vec![element];
    };
    let mut jars: Vec<PathBuf> = list(&Path::new(".").join(folder)).iter().map(|name| folder.join(name)).collect();
    jars.retain(|path| path.extension().is_some_and(|extension| extension == "jar" || extension == "JAR"));
    jars.sort();
    if jars.is_empty() { vec![element] } else { jars }
}

impl ClassPath {
    /// Opens the value of a `-cp` option.
    pub fn parse(option: &OsStr) -> Result<ClassPath> {
        ClassPath::open(&expand_class_path(option))
    }

    /// Opens folders and jars, and those that their manifests name. An empty path is the current folder.
    ///
    /// A jar in `paths` that is missing or unreadable is an error. As in `java`, a missing folder is passed over, and so
    /// is a jar that a manifest names in vain. A folder that a manifest names counts even if it is missing.
    pub fn open(paths: &[impl AsRef<Path>]) -> Result<ClassPath> {
        let mut class_path = ClassPath::default();
        for path in paths.iter().map(AsRef::as_ref) {
            let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
            let names_a_jar = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jar"));
            if !names_a_jar && !path.exists() {
                continue;
            }
            let mut pending = class_path.add(path, None)?;
            while let Some((path, in_manifest)) = pending.pop() {
                pending.extend(class_path.add(&path, Some(in_manifest)).unwrap_or_default());
            }
        }
        Ok(class_path)
    }

    /// Adds `path` unless it is there, and returns what its manifest names, last first.
    fn add(&mut self, path: &Path, in_manifest: Option<(usize, PathBuf)>) -> Result<Vec<Reference>> {
        let is_named = in_manifest.is_none();
        let is_folder = path.is_dir() || !is_named && names_a_folder(path);
        let real_path = match path.canonicalize() {
            Err(_) if is_folder => path.to_owned(),
            found => found.map_err(|error| Error::io(path, &error))?,
        };
        if let Some(known) = self.entries.iter_mut().find(|entry| entry.real_path == real_path) {
            known.is_named |= is_named;
            known.in_manifest = known.in_manifest.take().or(in_manifest);
            return Ok(Vec::new());
        }
        let (source, mut named) = if is_folder {
            (Source::Folder(Folder::new(path)), Vec::new())
        } else {
            let jar = Jar::open(path)?;
            let (own, position) = (if is_named { &real_path } else { path }, self.entries.len());
            let urls = jar.manifest().into_iter().flat_map(|manifest| manifest.class_path());
            let named =
                urls.filter_map(local_path).map(|it| (own.parent().unwrap_or(own).join(&it), (position, it.into())));
            // Only a final slash makes a folder.
            let named = named.filter(|(path, _)| names_a_folder(path) || !path.is_dir()).collect();
            (Source::Jar(Box::new(jar)), named)
        };
        self.entries.push(Entry { source, real_path, is_named, in_manifest });
        named.reverse();
        Ok(named)
    }

    /// In the order of the search.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn entries_mut(&mut self) -> &mut [Entry] {
        &mut self.entries
    }

    /// The first file with this name, and where it is.
    pub fn read(&self, name: &str) -> Result<Option<Found<'_>>> {
        for entry in &self.entries {
            if let Some(bytes) = entry.source.read(name)? {
                return Ok(Some((entry, bytes)));
            }
        }
        Ok(None)
    }

    /// The class with this internal name, and where it is.
    pub fn class_bytes(&self, name: &[u8]) -> Result<Option<Found<'_>>> {
        self.read(&format!("{}.class", classfile::mutf8::to_str(name)))
    }

    /// The internal names of all classes, sorted.
    pub fn classes(&self) -> Result<Vec<String>> {
        let mut classes = BTreeSet::new();
        for entry in &self.entries {
            let files = entry.source.files()?;
            let names = files.iter().filter_map(|file| file.strip_suffix(".class"));
            classes.extend(
                names.filter(|name| !name.starts_with("META-INF/") && *name != "module-info").map(str::to_owned),
            );
        }
        Ok(classes.into_iter().collect())
    }
}

/// The path in a URL of a `Class-Path`. Only local files count.
fn local_path(url: &str) -> Option<String> {
    let local = match url.split_once(':').filter(|(scheme, _)| !scheme.contains('/')) {
        None => url,
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => rest.strip_prefix("//localhost").unwrap_or(rest),
        Some(_) => return None,
    };
    Some(percent_decode_str(local).decode_utf8().ok()?.into_owned()).filter(|path| !path.contains('\0'))
}

fn names_a_folder(path: &Path) -> bool {
    matches!(path.as_os_str().as_encoded_bytes().rsplit(|&byte| byte == b'/').next(), Some(b"" | b"." | b".."))
}
