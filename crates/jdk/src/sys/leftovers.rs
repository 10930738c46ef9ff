//! The files that tell other processes of this one, and must go when it ends.
#![expect(unsafe_code, reason = "registers a function to run at exit")]

use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

/// Where tools look for a VM. They never ask `TMPDIR` or `java.io.tmpdir`.
pub const SHARED_FOLDER: &str = "/tmp";

struct Leftovers {
    paths: Vec<PathBuf>,
    is_registered: bool,
    has_ended: bool,
}

static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { paths: Vec::new(), is_registered: false, has_ended: false });

/// Removes its file when it is dropped, or else at the process's exit.
pub struct Leftover(PathBuf);

impl Leftover {
    /// `create` makes the file at `path`. It does not run if another thread is already ending the process.
    pub fn create<T>(path: PathBuf, create: impl FnOnce(&PathBuf) -> io::Result<T>) -> io::Result<(Self, T)> {
        extern "C" fn remove_all() {
            let mut all = LEFTOVERS.lock().unwrap();
            all.has_ended = true;
            all.paths.drain(..).for_each(|path| _ = std::fs::remove_file(path));
        }
        let mut all = LEFTOVERS.lock().unwrap();
        // SAFETY: the function takes nothing, and lives as long as the process.
        all.is_registered = all.is_registered || unsafe { libc::atexit(remove_all) } == 0;
        if all.has_ended || !all.is_registered {
            return Err(io::Error::other("the process is ending"));
        }
        let made = create(&path)?;
        all.paths.push(path.clone());
        Ok((Self(path), made))
    }
}

impl Drop for Leftover {
    fn drop(&mut self) {
        let mut all = LEFTOVERS.lock().unwrap();
        all.paths.retain(|path| *path != self.0);
        _ = std::fs::remove_file(&self.0);
    }
}

/// The socket on which this process takes the requests of tools, once one has asked it to.
pub fn attach_socket() -> PathBuf {
    format!("{SHARED_FOLDER}/.java_pid{}", std::process::id()).into()
}
