//! What depends only on goblet and a JDK, and the code of the latest builds. It is kept under `$XDG_CACHE_HOME/goblet`.
//!
//! An entry is written atomically and never changed, so the folder is safe to delete and to share between builds. A
//! cache that cannot be read or written costs only time. So does a damaged entry: each ends with its digest, and one
//! that does not match is made again.

use std::cmp::Reverse;
use std::fs::{self, Metadata};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;

use classpath::Jdk;

use crate::output;

const DIGEST_SIZE: usize = blake3::OUT_LEN;
/// Ends the name of the link that says in which state an entry was last found whole.
const SEAL: &str = "sealed";

/// The entries for one JDK and one version of goblet.
#[derive(Clone)]
pub(crate) struct Cache {
    folder: Option<PathBuf>,
}

/// Tells one version of a file from another without reading it. The time of the last change cannot be set back.
pub(crate) fn stamp(file: &Metadata) -> String {
    format!("{}-{}-{}-{}.{}", file.dev(), file.ino(), file.size(), file.ctime(), file.ctime_nsec())
}

/// A short name for `parts`.
pub(crate) fn key(parts: &[&[u8]]) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&part.len().to_le_bytes()).update(part);
    }
    hasher.finalize().to_hex()[..24].to_owned()
}

impl Cache {
    pub(crate) fn of(jdk: &Jdk) -> Self {
        let folder = classpath::cache_folder().zip(jdk.modules_file().metadata().ok()).map(|(top, modules)| {
            let key = key(&[stamp(&modules).as_bytes()]);
            top.join(format!("{}-{key}", env!("CARGO_PKG_VERSION")))
        });
        Self { folder }
    }

    /// The entry `name`, made and stored unless it is there and whole.
    pub(crate) fn get_or_make<E>(&self, name: &str, make: impl FnOnce() -> Result<Vec<u8>, E>) -> Result<Vec<u8>, E> {
        if let Some(bytes) = self.read(name) {
            return Ok(bytes);
        }
        let bytes = make()?;
        self.store(name, &bytes);
        Ok(bytes)
    }

    pub(crate) fn read(&self, name: &str) -> Option<Vec<u8>> {
        whole(name, &fs::File::open(self.folder.as_ref()?.join(name)).ok()?)
    }

    /// The entry `name`, digest and all, if it is whole.
    ///
    /// Reading it to find out would take as long as a short run. So that is done only if the file has changed since the
    /// last time, or the machine has restarted, which may have lost what was not yet on the disk.
    pub(crate) fn open(&self, name: &str) -> Option<fs::File> {
        let path = self.folder.as_ref()?.join(name);
        let file = fs::File::open(&path).ok()?;
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        let state = format!("{}-{}", stamp(&file.metadata().ok()?), boot.trim_end());
        let seal = path.with_extension(SEAL);
        if !seal.read_link().is_ok_and(|sealed| sealed.as_os_str() == state.as_str()) {
            whole(name, &file)?;
            _ = fs::remove_file(&seal);
            _ = symlink(state, seal);
        }
        Some(file)
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.folder
            .as_ref()
            .is_some_and(|folder| fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok())
    }

    /// Removes all but the `kept` newest of the entries whose names end in `suffix`.
    pub(crate) fn trim(&self, suffix: &str, kept: usize) {
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten();
        let mut entries: Vec<_> =
            entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(suffix)).collect();
        entries.sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|file| file.modified()).ok()));
        entries.iter().skip(kept).for_each(|entry| {
            _ = fs::remove_file(entry.path());
            _ = fs::remove_file(entry.path().with_extension(SEAL));
        });
    }

    pub(crate) fn store(&self, name: &str, bytes: &[u8]) {
        let Some(folder) = &self.folder else { return };
        _ = fs::create_dir_all(folder).and_then(|()| {
            // No file can be renamed over a folder.
            _ = fs::remove_dir(folder.join(name));
            output::write(&folder.join(name), output::DATA, |out| {
                out.write_all(bytes).and_then(|()| out.write_all(digest(name, bytes).as_bytes()))
            })
        });
    }
}

/// It covers the name, so that one entry cannot pass for another.
fn digest(name: &str, bytes: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(name.as_bytes()).update(bytes).finalize()
}

/// The contents of an entry, if they match its digest.
fn whole(name: &str, mut file: &fs::File) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    let stored = bytes.split_off(bytes.len().checked_sub(DIGEST_SIZE)?);
    (digest(name, &bytes) == *stored).then_some(bytes)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_damaged_entry_is_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: Some(folder.path().join("cache")) };
        let get = |made: &[u8]| cache.get_or_make("entry", || Ok::<_, ()>(made.to_vec())).unwrap();
        assert_eq!(get(b"first"), b"first");
        assert_eq!(get(b"second"), b"first");
        fs::File::options().write(true).open(folder.path().join("cache/entry")).unwrap().write_all(b"F").unwrap();
        assert_eq!(get(b"third"), b"third");
    }
}
