//! A folder of classes and resources.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use crate::{Changes, Error, Result};

#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    /// All that the folder has once a [`Selection`](crate::Selection) was applied. The files are sorted.
    selected: Option<Listing>,
    changes: Changes,
}

/// Relative paths, in an order that depends only on the names.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    pub(crate) folders: Vec<String>,
    pub(crate) files: Vec<String>,
}

impl Folder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Folder { path: path.into(), selected: None, changes: Changes::new() }
    }

    pub(crate) fn restrict(&mut self, mut selected: Listing) {
        selected.files.sort();
        self.selected = Some(selected);
    }

    pub(crate) fn change(&mut self, changes: Changes) -> Result<()> {
        let mut listing = self.list()?;
        listing.files.retain(|name| changes.get(name) != Some(&None));
        self.restrict(listing);
        self.changes.extend(changes);
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file at the relative path `name`. As in `java`, a name that leads out of the folder finds nothing.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        let is_selected = self.selected.as_ref().is_none_or(|it| it.files.binary_search_by_key(&name, |it| it).is_ok());
        (inside && is_selected && self.path.join(name).is_file()).then(|| self.read_listed(name)).transpose()
    }

    pub(crate) fn read_listed(&self, name: &str) -> Result<Vec<u8>> {
        if let Some(Some(contents)) = self.changes.get(name) {
            return Ok(contents.clone());
        }
        let path = self.path.join(name);
        fs::read(&path).map_err(|error| Error::io(&path, &error))
    }

    /// The relative paths of all files.
    pub fn files(&self) -> Result<Vec<String>> {
        Ok(self.list()?.files)
    }

    /// Follows links. Leaves out what Java could not load either: broken and circular links, devices, and names that are
    /// not UTF-8.
    pub(crate) fn list(&self) -> Result<Listing> {
        if let Some(selected) = &self.selected {
            return Ok(selected.clone());
        }
        let mut listing = Listing::default();
        for found in WalkDir::new(&self.path).min_depth(1).follow_links(true).sort_by_file_name() {
            let found = match found {
                Ok(found) => found,
                Err(error) => match error.io_error().filter(|cause| cause.kind() == io::ErrorKind::PermissionDenied) {
                    Some(cause) => return Err(Error::io(error.path().unwrap_or(&self.path), cause)),
                    None => continue,
                },
            };
            let name = found.path().strip_prefix(&self.path).ok().and_then(Path::to_str).map(str::to_owned);
            match found.file_type() {
                kind if kind.is_dir() => listing.folders.extend(name),
                kind if kind.is_file() => listing.files.extend(name),
                _ => {}
            }
        }
        Ok(listing)
    }
}
