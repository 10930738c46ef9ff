//! The file `/tmp/hsperfdata_USER/PID`, by which `jps`, `jcmd` and `jconsole` find a VM, in HotSpot's format 2.0.
//!
//! - A short program never makes it: the signal dispatcher does, once the VM has lived for [`SHORT_LIFE`].
//! - It holds only texts that never change. So it is written and not mapped, and a slow disk stalls no collection.
//! - `/tmp` is everybody's, and its sticky bit keeps others from replacing what is this user's. So a folder is safe to
//!   use by its name once it is known to be no link, this user's own, and closed to others' writes.
//! - A VM holds a lock on its file, as HotSpot does. That tells a stale file from one of another container's process.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use heap::Collector;
use vm::isolate;

use crate::options::READ_ONLY;
use crate::sys::leftovers::{Leftover, SHARED_FOLDER, attach_socket};
use crate::sys::process::{effective_identity, is_privileged};
use crate::sys::users::User;
use crate::sys::{Errno, call, clock};

/// No tool starts fast enough to find a VM that ends sooner.
pub(super) const SHORT_LIFE: Duration = Duration::from_millis(50);

const FOLDER_PREFIX: &str = "hsperfdata_";
/// Readers map whole pages, of any size, and never map again. So the file has room for what is added later.
const ROOM: usize = 64 << 10;

const PROLOGUE_SIZE: usize = 32;
const ENTRY_HEADER_SIZE: usize = 20;

#[derive(Default)]
struct PerfData(Mutex<Counters>);

impl vm::Component for PerfData {}

#[derive(Default)]
struct Counters {
    entries: Vec<u8>,
    count: u32,
    has_tried: bool,
    /// The name goes before the lock does.
    file: Option<(Leftover, File)>,
}

fn counters() -> MutexGuard<'static, Counters> {
    let mut counters = isolate().state::<PerfData>().0.lock().unwrap();
    if counters.count == 0 {
        counters.describe_vm();
    }
    counters
}

/// Makes the file, unless that was tried before. A VM that cannot runs all the same, and a tool can name it by its id.
pub(crate) fn publish() {
    let mut counters = counters();
    if std::mem::replace(&mut counters.has_tried, true) || is_privileged() {
        return;
    }
    if crate::options().switch("UsePerfData") != Some(false) {
        counters.file = create().ok();
        counters.write();
    }
    // An earlier process of this id may have left its socket, which would keep tools from asking for a new one.
    if std::os::unix::net::UnixStream::connect(attach_socket())
        .is_err_and(|it| it.kind() == io::ErrorKind::ConnectionRefused)
    {
        _ = fs::remove_file(attach_socket());
    }
}

/// Adds a constant text, such as the address of a JMX connector.
pub(crate) fn add_text(name: &str, text: &[u8]) {
    let mut counters = counters();
    counters.add_text(name, text);
    counters.write();
}

/// What the file holds or would hold.
pub(crate) fn contents() -> Vec<u8> {
    let counters = counters();
    [&counters.prologue(), &counters.entries, &[0; ENTRY_HEADER_SIZE][..]].concat()
}

/// The file of any VM that this user may read.
pub(crate) fn open(process: i32) -> Option<File> {
    // The process may be in a container, with a `/tmp` and an id of its own.
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let inner = status.lines().find_map(|line| line.strip_prefix("NSpid:")?.split_whitespace().last());
    let contained = inner.map(|inner| (format!("/proc/{process}/root{SHARED_FOLDER}"), inner.to_owned()));
    contained.into_iter().chain([(SHARED_FOLDER.to_owned(), process.to_string())]).find_map(|(shared, name)| {
        let folders = fs::read_dir(shared).ok()?.flatten();
        let folders = folders.filter(|it| it.file_name().as_encoded_bytes().starts_with(FOLDER_PREFIX.as_bytes()));
        let files = folders.filter(|it| it.metadata().is_ok_and(|status| is_closed_folder(&status)));
        let files = files.filter_map(|folder| open_plain(&folder.path().join(&name)).ok());
        files.max_by_key(|file| file.metadata().map_or(0, |status| status.ctime()))
    })
}

fn is_closed_folder(status: &fs::Metadata) -> bool {
    status.is_dir() && status.mode() & 0o022 == 0
}

/// Follows no link, and does not wait for the writer of a pipe.
fn open_plain(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}

fn create() -> io::Result<(Leftover, File)> {
    let (id, _) = effective_identity();
    let user = User::current().map_or_else(|| id.to_string(), |user| String::from_utf8_lossy(&user.name).into_owned());
    let folder = PathBuf::from(format!("{SHARED_FOLDER}/{FOLDER_PREFIX}{user}"));
    prepare_folder(&folder, id)?;
    Leftover::create(folder.join(std::process::id().to_string()), |path| {
        let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
        // Some file systems have no locks.
        _ = file.try_lock();
        Ok(file)
    })
}

/// Makes the folder or checks it, and removes the files of processes that were killed.
fn prepare_folder(folder: &Path, owner: u32) -> io::Result<()> {
    _ = DirBuilder::new().mode(0o755).create(folder);
    if !folder.symlink_metadata().is_ok_and(|status| is_closed_folder(&status) && status.uid() == owner) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    for entry in fs::read_dir(folder)?.flatten() {
        let Some(process @ 1..) = entry.file_name().to_str().and_then(|name| name.parse::<i32>().ok()) else {
            continue;
        };
        let is_gone = process as u32 == std::process::id() || call::kill(process, 0) == Err(Errno(libc::ESRCH));
        if is_gone
            && let Ok(file) = open_plain(&entry.path())
            && !matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock))
        {
            _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

impl Counters {
    fn describe_vm(&mut self) {
        let options = crate::options();
        // A position for each capability, of which tools know only the first.
        let capabilities = format!("{:0<64}", u8::from(options.allows_attach()));
        let texts = [
            ("sun.rt.javaCommand", options.property("sun.java.command").unwrap_or_default()),
            ("sun.rt.jvmCapabilities", &capabilities),
            ("java.rt.vmArgs", &options.vm_arguments.join(" ")),
            ("java.rt.vmFlags", ""),
            ("java.property.java.home", &options.java_home),
            ("java.property.java.class.path", options.property("java.class.path").unwrap_or_default()),
        ];
        texts.into_iter().for_each(|(name, text)| self.add_text(name, text.as_bytes()));
        for (name, text) in READ_ONLY.into_iter().filter(|(name, _)| name.starts_with("java.vm.")) {
            self.add_text(&format!("java.property.{name}"), text.as_bytes());
        }
        let start = clock::wall_millis() - isolate().heap.age().as_millis() as i64;
        self.add("sun.rt.createVmBeginTime", None, &start.to_ne_bytes());
    }

    fn add_text(&mut self, name: &str, text: &[u8]) {
        self.add(name, Some(text.len() as u32 + 1), &[text, &[0]].concat());
    }

    /// A text of `length` bytes, or else a `long`.
    fn add(&mut self, name: &str, length: Option<u32>, data: &[u8]) {
        const CONSTANT: u8 = 1;
        let (kind, units) = if length.is_some() { (b'B', 5) } else { (b'J', 1) };
        let (start, is_supported) = (self.entries.len(), name.starts_with("java."));
        let data_offset = (ENTRY_HEADER_SIZE + name.len() + 1).next_multiple_of(8);
        let size = (data_offset + data.len()).next_multiple_of(8);
        self.entries
            .extend([size as u32, ENTRY_HEADER_SIZE as u32, length.unwrap_or(0)].map(u32::to_ne_bytes).concat());
        self.entries.extend([kind, is_supported.into(), units, CONSTANT]);
        self.entries.extend((data_offset as u32).to_ne_bytes().into_iter().chain(name.bytes()));
        self.entries.resize(start + data_offset, 0);
        self.entries.extend(data);
        self.entries.resize(start + size, 0);
        self.count += 1;
    }

    fn prologue(&self) -> Vec<u8> {
        const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
        let (is_little_endian, major, minor, is_accessible) = (cfg!(target_endian = "little").into(), 2, 0, 1);
        // Between these lie the bytes that did not fit, and the time of the last change.
        let (used, first_entry) = ((PROLOGUE_SIZE + self.entries.len()) as u32, PROLOGUE_SIZE as u32);
        let numbers = [used, 0, 0, 0, first_entry, self.count].map(u32::to_ne_bytes);
        [&[MAGIC, [is_little_endian, major, minor, is_accessible]], &numbers[..]].concat().into_flattened()
    }

    /// The prologue comes last, since it tells readers how much there is.
    fn write(&mut self) {
        let Some((_, file)) = &self.file else { return };
        let size = (PROLOGUE_SIZE + self.entries.len() + ROOM / 4).next_multiple_of(ROOM);
        let written = file.write_all_at(&self.entries, PROLOGUE_SIZE as u64);
        if written
            .and_then(|()| file.write_all_at(&self.prologue(), 0))
            .and_then(|()| file.set_len(size as u64))
            .is_err()
        {
            self.file = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn only_a_folder_of_ones_own_is_used_and_only_stale_files_are_removed() {
        let (shared, (user, _)) = (tempfile::tempdir().unwrap(), effective_identity());
        let (folder, link) = (shared.path().join("folder"), shared.path().join("link"));
        prepare_folder(&folder, user).unwrap();
        // No process has an id so high.
        let names = ["1", "2147483646", "2147483647", "notes"];
        let files = names.map(|name| File::create(folder.join(name)).unwrap());
        files[1].lock().unwrap();

        std::os::unix::fs::symlink(&folder, &link).unwrap();
        assert!(prepare_folder(&link, user).is_err() && prepare_folder(&folder, user + 1).is_err());
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o775)).unwrap();
        assert!(prepare_folder(&folder, user).is_err());
        assert_eq!(names.map(|name| folder.join(name).exists()), [true; 4]);

        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        prepare_folder(&folder, user).unwrap();
        assert_eq!(names.map(|name| folder.join(name).exists()), [true, true, false, true]);
    }
}
