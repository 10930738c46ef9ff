//! Shared libraries.

#![expect(unsafe_code, reason = "calls the dynamic linker")]

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use super::embedded::Place;
use super::{Fd, Pointer, embedded, path, static_libc};

#[derive(Clone, Copy)]
pub(crate) struct Library(*mut c_void);

impl Library {
    /// Loads a library and runs its initializers. The error is the dynamic linker's message.
    pub(crate) fn open(name: &CStr) -> Result<Self, String> {
        if static_libc::is_in_use() {
            return Err(static_libc::NO_LIBRARIES.to_owned());
        }
        let name = match embedded::find(Fd::WORKING_DIRECTORY, name) {
            Place::Real(name) => name,
            Place::Embedded(node) => {
                // The dynamic linker knows libraries by name, so the descriptor stays open to keep this one unique.
                let copy =
                    node.and_then(|node| node.copy_out(0, u64::MAX)).map_err(|errno| errno.to_string())?.release();
                path::c_string(format!("/proc/self/fd/{}", copy.0)).into()
            }
        };
        // SAFETY: the program asked for this library, and answers for what it does. After a failure `dlerror` returns a
        // C string that belongs to this thread.
        unsafe {
            let handle = NonNull::new(libc::dlopen(name.as_ptr(), libc::RTLD_LAZY));
            handle
                .map(|handle| Self(handle.as_ptr()))
                .ok_or_else(|| CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned())
        }
    }

    /// The library whose [`handle`](Self::handle) Java code kept.
    pub(crate) fn from_handle(handle: Pointer) -> Self {
        Self(handle.raw())
    }

    pub(crate) fn handle(self) -> i64 {
        self.0.expose_provenance() as i64
    }

    pub(crate) fn symbol(self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is open.
        NonNull::new(unsafe { libc::dlsym(self.0, name.as_ptr()) })
    }

    pub(crate) fn close(self) {
        // SAFETY: the handle is open, and the class library closes it once nothing can call into it.
        unsafe { libc::dlclose(self.0) };
    }
}
