//! Shared libraries.

#![expect(unsafe_code, reason = "calls the dynamic linker")]

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::NonNull;

use super::embedded::Place;
use super::fd::Owned;
use super::{Fd, Pointer, SysResult, call, embedded, forwarding_library, locale, path, static_libc};

#[derive(Clone, Copy)]
pub(crate) struct Library(*mut c_void);

// SAFETY: the dynamic linker's handles are the same for all threads, and it locks what it needs to.
unsafe impl Send for Library {}

/// The path of a library in memory. The dynamic linker knows libraries by path, so the descriptor stays open to keep
/// this one unique.
fn path_of(copy: SysResult<Owned>) -> Result<CString, String> {
    Ok(path::c_string(format!("/proc/self/fd/{}", copy.map_err(|errno| errno.to_string())?.release().disown().0)))
}

impl Library {
    /// Stands for the program and all that it has loaded for others to use.
    pub(crate) const ALL: Self = Self(libc::RTLD_DEFAULT);

    /// Loads a library and runs its initializers. The error is the dynamic linker's message.
    pub(crate) fn open(name: &CStr) -> Result<Self, String> {
        Self::open_with(name, libc::RTLD_LOCAL)
    }

    /// Like [`Self::open`], and libraries that are loaded later can import its symbols.
    pub(crate) fn open_globally(name: &CStr) -> Result<Self, String> {
        Self::open_with(name, libc::RTLD_GLOBAL)
    }

    /// Makes and loads a library that goes by `name`, and exports the functions at these addresses.
    pub(crate) fn forwarding(name: &str, functions: &[(&str, usize)]) -> Result<Self, String> {
        let file = call::memfd_create(c"goblet", libc::MFD_CLOEXEC).and_then(|fd| {
            let file = Owned(Fd(fd));
            file.0.write_all(&forwarding_library::write(name, functions)).map(|()| file)
        });
        Self::open(&path_of(file)?)
    }

    fn open_with(name: &CStr, scope: c_int) -> Result<Self, String> {
        locale::set_for_c();
        if static_libc::is_in_use() {
            return Err(static_libc::NO_LIBRARIES.to_owned());
        }
        let name = match embedded::find(Fd::WORKING_DIRECTORY, name) {
            Place::Real(name) => name,
            Place::Embedded(node) => path_of(node.and_then(|node| node.copy_out(0, u64::MAX)))?.into(),
        };
        // SAFETY: the program asked for this library, and answers for what it does. After a failure `dlerror` returns a
        // C string that belongs to this thread.
        unsafe {
            let handle = NonNull::new(libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | scope));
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
