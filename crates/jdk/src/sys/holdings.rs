//! What a guest isolate has got from the process, and gives back when it is torn down: descriptors, memory and mappings.
//!
//! Any other isolate lives as long as its process, and notes nothing.

#![expect(unsafe_code, reason = "frees memory that Java code has forgotten")]

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use vm::Isolate;
use vm::thread::Thread;

use super::signal::ThreadId;
use super::{Fd, call, embedded};

/// Frees the block of that address and size.
type Release = unsafe fn(usize, usize);

/// After so many rounds of waking, a thread that is still there is taken to be in a system call.
const PATIENT_ROUNDS: u32 = 8;

#[derive(Default)]
pub(super) struct Holdings {
    /// Each with its file's device and inode. C code may have closed it, and the host may have that number now.
    descriptors: Mutex<FxHashMap<Fd, (u64, u64)>>,
    blocks: Mutex<FxHashMap<usize, (usize, Release)>>,
    pub(super) embedded: embedded::OpenFiles,
    rounds: AtomicU32,
}

pub(crate) fn start() {
    vm::isolate().state::<Holdings>();
}

pub(super) fn current() -> Option<&'static Holdings> {
    Isolate::current()?.existing_state()
}

fn identity(fd: Fd) -> Option<(u64, u64)> {
    let status = call::output(|status| call::fstatat64(fd, c"", status, libc::AT_EMPTY_PATH));
    status.ok().map(|status| (status.st_dev, status.st_ino))
}

impl Fd {
    /// Notes a descriptor that the kernel has just given out.
    pub(crate) fn held(number: i32) -> Self {
        if let Some(holdings) = current()
            && let Some(identity) = identity(Self(number))
        {
            holdings.descriptors.lock().unwrap().insert(Self(number), identity);
        }
        Self(number)
    }

    /// Says that it is about to be closed, or is another's from now on.
    pub(crate) fn disown(self) -> Self {
        current().inspect(|holdings| _ = holdings.descriptors.lock().unwrap().remove(&self));
        self
    }
}

/// Notes a block, which `release` can free unless it is [forgotten](forget) first.
pub(crate) fn hold(address: usize, size: usize, release: Release) {
    current().inspect(|holdings| _ = holdings.blocks.lock().unwrap().insert(address, (size, release)));
}

/// Must precede the freeing of a block, since another thread may then get its address.
pub(crate) fn forget(address: usize) {
    current().inspect(|holdings| _ = holdings.blocks.lock().unwrap().remove(&address));
}

impl vm::Component for Holdings {
    fn wake(&self) {
        if self.rounds.fetch_add(1, Relaxed) >= PATIENT_ROUNDS {
            let (threads, is_in_call) =
                (vm::thread::all_threads(), |it: &&Arc<Thread>| !it.is_running() && !it.is_waiting());
            for thread in threads.iter().filter(|thread| thread.is_started_by_java).filter(is_in_call) {
                _ = ThreadId(thread.os_id.load(Relaxed) as i32).interrupt();
            }
        }
    }
}

impl Drop for Holdings {
    fn drop(&mut self) {
        for (address, (size, release)) in self.blocks.get_mut().unwrap().drain() {
            // SAFETY: Java has not freed the block, and never runs again.
            unsafe { release(address, size) };
        }
        for (fd, file) in self.descriptors.get_mut().unwrap().drain() {
            if identity(fd) == Some(file) {
                _ = call::close(fd);
            }
        }
    }
}
