//! A jar, seen as `java` sees it: a launch script may come first, and a multi-release jar shows its newest entries.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipArchiveWriter, ZipSliceArchive};
use rustc_hash::FxHashMap;

use crate::jdk::FEATURE_RELEASE;
use crate::{Changes, Error, Manifest, Result, mapping};

const MANIFEST: &str = "META-INF/MANIFEST.MF";
const VERSIONS: &str = "META-INF/versions/";
/// The lowest version folder that `java` looks in.
const BASE_RELEASE: u32 = 8;

/// The most that one entry may unpack to. A few kilobytes of a hostile jar could otherwise fill the memory.
const MAX_ENTRY_SIZE: u64 = 1 << 30;
/// Deflate cannot expand by more than this factor, whatever the directory claims.
const MAX_DEFLATE_RATIO: usize = 1032;

const GET_IT_AGAIN: &str = "download or build the jar again";

struct Bytes(Box<dyn AsRef<[u8]> + Send + Sync>);

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

#[derive(Clone, Copy)]
struct ZipEntry {
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
}

pub struct Jar {
    path: PathBuf,
    zip: ZipSliceArchive<Bytes>,
    entries: FxHashMap<Box<str>, ZipEntry>,
    manifest: Option<Manifest>,
    /// The version folders in use, newest first.
    releases: Vec<u32>,
}

impl Jar {
    pub fn open(path: &Path) -> Result<Jar> {
        Jar::from_bytes(path, mapping::map(path)?)
    }

    /// Reads a jar that is in memory, such as a nested one. `path` names it in errors.
    pub fn from_bytes(path: &Path, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Jar> {
        let starts_as_zip = bytes.as_ref().starts_with(b"PK");
        let zip = ZipArchive::from_slice(Bytes(Box::new(bytes))).map_err(|_| match starts_as_zip {
            true => Error::unreadable(path, "it is cut short or damaged: its zip directory is missing", GET_IT_AGAIN),
            false => {
                Error::unreadable(path, "it is not a jar: it has no zip directory", "check that it is the right file")
            }
        })?;
        let mut entries = FxHashMap::default();
        for record in zip.entries() {
            let record = record.map_err(|_| Error::unreadable(path, "its zip directory is damaged", GET_IT_AGAIN))?;
            if !record.is_dir() {
                let entry = ZipEntry { place: record.wayfinder(), method: record.compression_method() };
                entries.insert(String::from_utf8_lossy(record.file_path().as_bytes()).into(), entry);
            }
        }
        let mut jar = Jar { path: path.to_owned(), zip, entries, manifest: None, releases: Vec::new() };
        jar.manifest = jar.read_manifest()?;
        if jar.manifest.as_ref().is_some_and(Manifest::is_multi_release) {
            let releases: BTreeSet<u32> = jar.entries.keys().filter_map(|name| Some(split_release(name)?.0)).collect();
            jar.releases = releases.into_iter().rev().collect();
        }
        Ok(jar)
    }

    fn read_manifest(&self) -> Result<Option<Manifest>> {
        let Some(name) = self.entries.keys().filter(|name| name.eq_ignore_ascii_case(MANIFEST)).min() else {
            return Ok(None);
        };
        let manifest = Manifest::parse(&self.unpack(name, self.entries[name])?).map_err(|line| {
            let cause = format!("line {line} of its manifest is not of the form `Name: value`");
            Error::unreadable(&self.path, cause, "correct the manifest and build the jar again")
        })?;
        Ok(Some(manifest))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        self.zip.as_bytes()
    }

    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()
    }

    /// The binary name of the class that `java -jar` would run.
    pub fn main_class(&self) -> Result<String> {
        self.manifest().and_then(Manifest::main_class).ok_or_else(|| {
            let path = self.path.display();
            let cause =
                if self.manifest.is_some() { "its manifest has no `Main-Class` entry" } else { "it has no manifest" };
            let hint = format!("name the main class: `-cp {path} com.example.Main`");
            Error::new(format!("cannot find the main class of `{path}`"), cause, hint)
        })
    }

    /// The contents of the file `name`, or of the newest version of it.
    pub fn read(&self, name: &str) -> Result<Option<Cow<'_, [u8]>>> {
        let releases = self.releases.iter().filter(|_| !name.starts_with("META-INF/"));
        let mut versioned =
            releases.filter_map(|release| self.entries.get(format!("{VERSIONS}{release}/{name}").as_str()));
        versioned.next().or_else(|| self.entries.get(name)).map(|&entry| self.unpack(name, entry)).transpose()
    }

    /// The names of the files, sorted. A versioned file is listed under the name that finds it.
    pub fn files(&self) -> Vec<&str> {
        let names: BTreeSet<&str> = self.entries.keys().map(|name| self.unversioned(name)).collect();
        names.into_iter().collect()
    }

    fn unversioned<'a>(&self, name: &'a str) -> &'a str {
        split_release(name).filter(|_| !self.releases.is_empty()).map_or(name, |(_, rest)| rest)
    }

    /// A copy in memory, without times, and without a signature if that would no longer hold.
    pub(crate) fn changed(&self, changes: &Changes) -> Result<Jar> {
        let unwritable = |error: rawzip::Error| Error::unreadable(&self.path, error.to_string(), GET_IT_AGAIN);
        let breaks_signature = changes.iter().any(|(name, contents)| contents.is_some() || is_signature(name));
        let (mut archive, mut seen) = (ZipArchiveWriter::new(Vec::new()), BTreeSet::new());
        for name in self.entries_in_order().iter().filter(|name| seen.insert(name.to_string())) {
            let contents = match (self.entries.get(name.as_str()), changes.get(self.unversioned(name))) {
                (None, _) => {
                    archive.new_dir(name).create().map_err(unwritable)?;
                    continue;
                }
                (_, Some(None)) => continue,
                _ if breaks_signature && is_signature(name) => continue,
                (_, Some(Some(contents))) => Cow::from(contents),
                (Some(&entry), None) => self.unpack(name, entry)?,
            };
            add_deflated(&mut archive, name, &contents).map_err(unwritable)?;
        }
        Jar::from_bytes(&self.path, archive.finish().map_err(unwritable)?)
    }

    /// The names of all entries, folders too, as the jar lists them.
    pub fn entries_in_order(&self) -> Vec<String> {
        let records = self.zip.entries().map_while(|record| record.ok());
        records.map(|record| String::from_utf8_lossy(record.file_path().as_bytes()).into_owned()).collect()
    }

    fn unpack(&self, name: &str, entry: ZipEntry) -> Result<Cow<'_, [u8]>> {
        let fault = |fault: &str, hint| Error::unreadable(&self.path, format!("its entry `{name}` {fault}"), hint);
        let damaged = || fault("is damaged", GET_IT_AGAIN);
        let data = self.zip.get_entry(entry.place).map_err(|_| damaged())?.data();
        let size = entry.place.uncompressed_size_hint();
        match entry.method {
            CompressionMethod::Store => Ok(Cow::Borrowed(data)),
            CompressionMethod::Deflate if size > MAX_ENTRY_SIZE => {
                let excess = format!("unpacks to {size} bytes, and the limit is {MAX_ENTRY_SIZE}");
                Err(fault(&excess, "store the entry uncompressed, or ship it beside the jar"))
            }
            CompressionMethod::Deflate => {
                let mut bytes = Vec::with_capacity((size as usize).min(data.len() * MAX_DEFLATE_RATIO));
                flate2::bufread::DeflateDecoder::new(data).take(size).read_to_end(&mut bytes).map_err(|_| damaged())?;
                if bytes.len() as u64 == size { Ok(Cow::Owned(bytes)) } else { Err(damaged()) }
            }
            _ => Err(fault("is compressed in a way that Java cannot read", "pack the jar again with the `jar` tool")),
        }
    }
}

/// A jar of these files, stored in this order and without times.
pub fn write_jar(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> Vec<u8> {
    write_stored(files).0
}

/// The same, with the place where each file's contents start.
pub(crate) fn write_stored(
    files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
) -> (Vec<u8>, Vec<usize>) {
    let write = || -> std::result::Result<_, rawzip::Error> {
        let (mut archive, mut starts) = (ZipArchiveWriter::new(Vec::new()), Vec::new());
        for (name, bytes) in files {
            let (mut entry, config) = archive.new_file(name.as_ref()).start()?;
            starts.push(entry.stream_offset() as usize);
            let mut contents = config.wrap(&mut entry);
            contents.write_all(bytes.as_ref())?;
            let (_, descriptor) = contents.finish()?;
            entry.finish(descriptor)?;
        }
        Ok((archive.finish()?, starts))
    };
    write().expect("a name fits in a zip file, and writing to memory cannot fail")
}

fn add_deflated(
    archive: &mut ZipArchiveWriter<Vec<u8>>,
    name: &str,
    bytes: &[u8],
) -> std::result::Result<(), rawzip::Error> {
    let (mut entry, config) = archive.new_file(name).compression_method(CompressionMethod::Deflate).start()?;
    let mut contents = config.wrap(flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::default()));
    contents.write_all(bytes)?;
    let (encoder, descriptor) = contents.finish()?;
    encoder.finish()?;
    entry.finish(descriptor).map(drop)
}

fn is_signature(name: &str) -> bool {
    let file = name.strip_prefix("META-INF/").filter(|file| !file.contains('/'));
    file.and_then(|file| file.rsplit_once('.')).is_some_and(|(_, kind)| ["SF", "RSA", "DSA", "EC"].contains(&kind))
}

/// Splits `META-INF/versions/N/REST`, if a multi-release jar would answer for `REST` with it.
fn split_release(name: &str) -> Option<(u32, &str)> {
    let (digits, rest) = name.strip_prefix(VERSIONS)?.split_once('/')?;
    let release = digits.parse().ok().filter(|release| (BASE_RELEASE..=FEATURE_RELEASE).contains(release))?;
    (!digits.starts_with(['0', '+']) && !rest.starts_with("META-INF/")).then_some((release, rest))
}
