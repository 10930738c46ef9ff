//! The files that a built executable carries, mounted read-only at [`ROOT`].
//!
//! An open embedded file has a descriptor that the kernel never gives out. So it can stay open in an image, and any
//! call that this module does not serve fails with `EBADF`. Contents are read in place, and copied only for what needs
//! the kernel: a mapping, a shared library, a child's input.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, RwLock};

use classpath::archive::{self, Archive};

use super::fd::Owned;
use super::installed::{self, Found};
use super::status::{Status, Time};
use super::{Errno, Fd, SysResult, beside, call, holdings, path, second_vm, trust};

/// The path under which Java code finds the archive's files.
pub const ROOT: &str = "/.goblet";

/// Executables are reproducible, so their files have one fixed date. Zero would mean "absent" to `File.lastModified`.
const MODIFIED: Time = Time { seconds: 315_532_800, nanos: 0 };
/// No real device has this number, so no real file shares a key with an embedded one.
const DEVICE: u64 = 0;
/// Linux keeps `fs.nr_open` below this.
const FIRST_DESCRIPTOR: i32 = 1 << 30;

static ARCHIVE: OnceLock<Archive<'static>> = OnceLock::new();
static INHERITED: OnceLock<&'static str> = OnceLock::new();
/// Those of all isolates but guests, which have their own.
static OPEN: OpenFiles = OpenFiles(OnceLock::new());

#[derive(Default)]
pub(super) struct OpenFiles(OnceLock<RwLock<BTreeMap<Fd, Arc<OpenFile>>>>);

fn table() -> &'static RwLock<BTreeMap<Fd, Arc<OpenFile>>> {
    let inherited = || INHERITED.get().into_iter().flat_map(|list| list.lines()).filter_map(reopen).collect();
    holdings::current().map_or(&OPEN, |holdings| &holdings.embedded).0.get_or_init(|| RwLock::new(inherited()))
}

/// Serves `archive` from now on. A process has one.
pub fn mount(archive: Archive<'static>) -> &'static Archive<'static> {
    ARCHIVE.get_or_init(|| archive)
}

pub(crate) fn archive() -> Option<&'static Archive<'static>> {
    ARCHIVE.get()
}

/// The files that are open, for an image to keep: a line `DESCRIPTOR POSITION PATH` for each.
pub fn open_files() -> String {
    let line =
        |(fd, file): (&Fd, &Arc<OpenFile>)| format!("{} {} {}\n", fd.0, file.position.load(Relaxed), file.node.path);
    table().read().unwrap().iter().map(line).collect()
}

/// Takes over the [`open_files`] of a build, before any file is opened. The list is read when the first one is used.
pub fn inherit(open_files: &'static str) {
    INHERITED.get_or_init(|| open_files);
}

fn reopen(line: &str) -> Option<(Fd, Arc<OpenFile>)> {
    let [fd, position, path] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { return None };
    let node = Node::at(path.to_owned())?;
    Some((Fd(fd.parse().ok()?), Arc::new(OpenFile { node, position: AtomicI64::new(position.parse().ok()?) })))
}

/// An embedded file or directory.
#[derive(Clone)]
pub(crate) struct Node {
    entry: archive::Node<'static>,
    /// From the root, without `.` and `..`. The root's is empty; any other starts with a slash.
    path: String,
    /// If it was found among the real files.
    pub(super) shown: Option<Shown>,
}

/// Where [`installed`] shows a node. The archive's root stands for each folder that only leads to a place.
#[derive(Clone)]
pub(super) struct Shown {
    pub(super) path: String,
    /// Whether a real file there would hide it.
    pub(super) yields: bool,
}

/// Where a path leads.
pub(crate) enum Place<'a> {
    Embedded(SysResult<Node>),
    /// The kernel knows it by this path: the one that was given, or one beside the executable.
    Real(Cow<'a, CStr>),
}

/// The node that a path starts from and the rest of the path, unless that is not under the root.
fn start(directory: Fd, path: &CStr) -> Option<(Node, &[u8])> {
    let path = path.to_bytes();
    if !path.starts_with(b"/") {
        return Some((opened(directory).filter(|it| it.node.shown.is_none())?.node.clone(), path));
    }
    let rest = path.strip_prefix(ROOT.as_bytes()).filter(|rest| matches!(rest, [] | [b'/', ..]))?;
    Some((Node::at(String::new())?, rest))
}

pub(super) fn is_under_root(directory: Fd, path: &CStr) -> bool {
    start(directory, path).is_some()
}

/// Looks up a path as `openat` would.
pub(crate) fn find(directory: Fd, path: &CStr) -> Place<'_> {
    match installed::find(directory, path) {
        None => find_under_root(directory, path),
        Some(Found::Embedded(node)) => Place::Embedded(Ok(node)),
        Some(Found::Elsewhere(path)) => match find_under_root(directory, &path) {
            Place::Real(real) => Place::Real(real.into_owned().into()),
            Place::Embedded(node) => Place::Embedded(node),
        },
    }
}

/// The path under the root of the embedded file or folder that `path` leads to.
pub(crate) fn path_under_root(path: &str) -> Option<String> {
    let Place::Embedded(Ok(node)) = find(Fd::WORKING_DIRECTORY, &path::c_string(path)) else { return None };
    (!node.path.is_empty()).then(|| format!("{ROOT}{}", node.path))
}

/// The jar at `path`, embedded or real.
pub fn open_jar(path: &str) -> classpath::Result<classpath::Jar> {
    let embedded = || archive()?.file(&path_under_root(path)?[ROOT.len()..])?.as_slice();
    embedded()
        .map_or_else(|| classpath::Jar::open(path.as_ref()), |bytes| classpath::Jar::from_bytes(path.as_ref(), bytes))
}

fn find_under_root(directory: Fd, path: &CStr) -> Place<'_> {
    const ABSENT: Place = Place::Embedded(Err(Errno(libc::ENOENT)));
    let Some((mut node, rest)) = start(directory, path) else { return Place::Real(path.into()) };
    let mut names = rest.split(|&byte| byte == b'/');
    while let Some(name) = names.next() {
        let archive::Node::Directory(directory) = node.entry else { return Place::Embedded(Err(Errno(libc::ENOTDIR))) };
        let entry = match name {
            b"" | b"." => continue,
            b".." => node.path.rfind('/').and_then(|end| {
                node.path.truncate(end);
                ARCHIVE.get()?.lookup(&node.path)
            }),
            _ => directory.child(name).inspect(|child| node.path.extend(["/", child.name()])),
        };
        let Some(entry) = entry else {
            let missing = [node.path.as_bytes(), name].into_iter().chain(names).collect::<Vec<_>>().join(&b'/');
            return beside::real_path(&missing).map_or(ABSENT, |real| Place::Real(real.into()));
        };
        node.entry = entry;
    }
    Place::Embedded(Ok(node))
}

/// The real path behind a path under the root, if the executable carries nothing there or only an empty folder.
pub(crate) fn only_beside(path: &CStr) -> Option<CString> {
    match find_under_root(Fd::WORKING_DIRECTORY, path) {
        Place::Real(Cow::Owned(real)) => Some(real),
        Place::Embedded(Ok(Node { entry: archive::Node::Directory(folder), .. }))
            if folder.children().next().is_none() =>
        {
            beside::real_path(path.to_bytes().strip_prefix(ROOT.as_bytes())?)
        }
        _ => None,
    }
}

impl Node {
    pub(super) fn at(path: String) -> Option<Self> {
        Some(Self { entry: ARCHIVE.get()?.lookup(&path)?, path, shown: None })
    }

    pub(super) fn shown(self, shown: Shown) -> Self {
        Self { shown: Some(shown), ..self }
    }

    pub(crate) fn absolute_path(&self) -> String {
        self.shown.as_ref().map_or_else(|| format!("{ROOT}{}", self.path), |shown| shown.path.clone())
    }

    pub(crate) fn file(&self) -> SysResult<archive::File<'static>> {
        if let archive::Node::File(file) = self.entry { Ok(file) } else { Err(Errno(libc::EISDIR)) }
    }

    /// What the file holds in place of its stored contents.
    fn replacement(&self) -> Option<&'static [u8]> {
        trust::replacement(self.path.strip_prefix("/jdk/")?)
    }

    fn size(&self) -> u64 {
        self.replacement().map_or_else(|| self.file().map_or(0, |file| file.size()), |bytes| bytes.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> SysResult<usize> {
        Ok(match self.replacement() {
            Some(bytes) => std::io::Read::read(&mut bytes.get(offset as usize..).unwrap_or_default(), buffer)?,
            None => self.file()?.read_at(offset, buffer)?,
        })
    }

    /// Positive as an `i32`.
    fn inode(&self) -> u64 {
        match &self.shown {
            Some(shown) if self.path.is_empty() => 1 << 30 | rustc_hash::FxBuildHasher.hash_one(&shown.path) >> 35,
            _ => self.entry.id() + 1,
        }
    }

    pub(crate) fn status(&self) -> Status {
        Status {
            // As on a disk that is mounted read-only. A copy takes the mode, and must be writable.
            mode: match self.file() {
                Ok(_) if self.path[1..].starts_with(second_vm::FOLDER) => libc::S_IFREG | 0o755,
                Ok(_) => libc::S_IFREG | 0o644,
                Err(_) => libc::S_IFDIR | 0o755,
            },
            inode: self.inode(),
            device: DEVICE,
            links: 1,
            size: self.size() as i64,
            accessed: MODIFIED,
            modified: MODIFIED,
            changed: MODIFIED,
            ..Status::default()
        }
    }

    /// With those that show through from beside the executable.
    pub(super) fn children(&self) -> SysResult<BTreeSet<Vec<u8>>> {
        match &self.shown {
            _ if self.file().is_ok() => Err(Errno(libc::ENOTDIR)),
            Some(shown) => Ok(installed::children(&shown.path)),
            None => Ok(self.embedded_children().map(Vec::from).chain(beside::children(&self.path)).collect()),
        }
    }

    pub(super) fn embedded_children(&self) -> impl Iterator<Item = &'static str> + use<> {
        let folder = if let archive::Node::Directory(folder) = self.entry { Some(folder) } else { None };
        folder.into_iter().flat_map(|folder| folder.children()).map(|child| child.name())
    }

    pub(super) fn open(self) -> Fd {
        register(Arc::new(OpenFile { node: self, position: AtomicI64::new(0) }))
    }

    /// A real file, in memory and positioned at its start, that holds up to `size` bytes from `offset`.
    pub(crate) fn copy_out(&self, mut offset: u64, size: u64) -> SysResult<Owned> {
        let copy = Owned(Fd::held(call::memfd_create(c"goblet", libc::MFD_CLOEXEC)?));
        let (end, mut buffer) = (offset.saturating_add(size).min(self.size()), vec![0; 1 << 16]);
        while offset < end {
            let wanted = buffer.len().min((end - offset) as usize);
            let count = self.read_at(offset, &mut buffer[..wanted])?;
            copy.0.write_all(&buffer[..count])?;
            offset += count as u64;
        }
        copy.0.seek(0, libc::SEEK_SET).map(|_| copy)
    }
}

pub(crate) struct OpenFile {
    pub(crate) node: Node,
    position: AtomicI64,
}

impl OpenFile {
    pub(super) fn read(&self, buffer: &mut [u8], offset: Option<i64>) -> SysResult<usize> {
        if let Some(offset) = offset {
            return self.node.read_at(offset as u64, buffer);
        }
        // Claims the range first, so that threads which share the descriptor never get the same bytes.
        let (size, wanted) = (self.node.size() as i64, buffer.len() as i64);
        let advance = |position: i64| Some(position + (size - position).clamp(0, wanted));
        let (Ok(start) | Err(start)) = self.position.fetch_update(Relaxed, Relaxed, advance);
        self.node.read_at(start as u64, buffer)
    }

    pub(super) fn seek(&self, offset: i64, whence: i32) -> SysResult<i64> {
        let origin = match whence {
            libc::SEEK_SET => 0,
            libc::SEEK_CUR => self.position.load(Relaxed),
            _ => self.node.size() as i64,
        };
        let position = origin.checked_add(offset).filter(|&position| position >= 0).ok_or(Errno(libc::EINVAL))?;
        self.position.store(position, Relaxed);
        Ok(position)
    }
}

/// The embedded file that a descriptor stands for.
pub(crate) fn opened(fd: Fd) -> Option<Arc<OpenFile>> {
    (fd.0 >= FIRST_DESCRIPTOR).then(|| table().read().unwrap().get(&fd).cloned())?
}

/// Gives the file the lowest descriptor that is free.
pub(super) fn register(file: Arc<OpenFile>) -> Fd {
    let mut open = table().write().unwrap();
    let fd = (FIRST_DESCRIPTOR..).map(Fd).find(|fd| !open.contains_key(fd)).expect("memory runs out first");
    open.insert(fd, file);
    fd
}

/// Says whether the descriptor was that of an embedded file.
pub(super) fn unregister(fd: Fd) -> bool {
    fd.0 >= FIRST_DESCRIPTOR && table().write().unwrap().remove(&fd).is_some()
}
