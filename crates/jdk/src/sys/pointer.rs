//! Addresses of native memory that Java code hands to natives as `long`s.

#![expect(unsafe_code, reason = "reads and writes memory that the class library allocated")]

use std::ffi::{CStr, c_void};
use std::{ptr, slice};

use super::holdings;

/// Native memory that the class library keeps allocated, and at the size it states, until the native returns.
///
/// The class library is trusted in this as it is in its uses of `Unsafe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pointer(usize);

impl Pointer {
    /// # Safety
    ///
    /// `address` is an argument that the class library passed to the running native, or null.
    pub(crate) unsafe fn new(address: u64) -> Self {
        Self(address as usize)
    }

    pub(crate) fn is_null(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn raw<T>(self) -> *mut T {
        ptr::with_exposed_provenance_mut::<c_void>(self.0).cast()
    }

    pub(crate) fn c_str(&self) -> &CStr {
        // SAFETY: see the type.
        unsafe { CStr::from_ptr(self.raw()) }
    }

    pub(crate) fn slice<T>(&self, count: usize) -> &[T] {
        // SAFETY: see the type. An empty buffer may have any address.
        if count == 0 { &[] } else { unsafe { slice::from_raw_parts(self.raw(), count) } }
    }

    pub(crate) fn slice_mut<T>(&mut self, count: usize) -> &mut [T] {
        // SAFETY: as above.
        if count == 0 { &mut [] } else { unsafe { slice::from_raw_parts_mut(self.raw(), count) } }
    }

    /// Gives `value` to Java to keep. Java passes the result back only to natives that expect a `T`.
    pub(crate) fn lend<T>(value: T) -> i64 {
        let address = Box::into_raw(Box::new(value)).expose_provenance();
        holdings::hold(address, size_of::<T>(), |address, _| drop(Self(address).take::<T>()));
        address as i64
    }

    /// The value that was lent to Java.
    pub(crate) fn lent<T>(&mut self) -> &mut T {
        // SAFETY: see the type. The class library lets one thread at a time use it.
        unsafe { &mut *self.raw() }
    }

    /// Takes back for good the value that was lent to Java.
    pub(crate) fn take<T>(self) -> T {
        holdings::forget(self.0);
        // SAFETY: `lend` made the box, and the class library forgets the address.
        *unsafe { Box::from_raw(self.raw()) }
    }

    /// Reads a flag that another thread may set. A null pointer is a flag that nobody sets.
    pub(crate) fn is_flag_set(self) -> bool {
        // SAFETY: see the type.
        !self.is_null() && unsafe { self.raw::<i32>().read_volatile() } != 0
    }

    /// The buffers that an array of `iovec`s describes.
    pub(crate) fn buffers(&self, count: usize) -> impl Iterator<Item = (Pointer, usize)> {
        self.slice::<libc::iovec>(count)
            .iter()
            .map(|buffer| (Self(buffer.iov_base.expose_provenance()), buffer.iov_len))
    }
}
