//! What differs when the C library is linked into the executable.
//!
//! Such a C library can still load shared objects, but each would bring the machine's own C library with it, and two
//! versions do not work in one process. So nothing is ever loaded: not by the program, and not by the name service.

#![expect(unsafe_code, reason = "calls the C library")]

use std::ffi::{c_char, c_int};
use std::sync::Once;

pub(crate) const NO_LIBRARIES: &str = "a static executable cannot use native libraries; build it without `--static`";

pub(crate) fn is_in_use() -> bool {
    // SAFETY: the auxiliary vector gives the address and the number of the executable's program headers.
    let segments: &[libc::Elf64_Phdr] = unsafe {
        let first = std::ptr::with_exposed_provenance(libc::getauxval(libc::AT_PHDR) as usize);
        std::slice::from_raw_parts(first, libc::getauxval(libc::AT_PHNUM) as usize)
    };
    segments.iter().all(|segment| segment.p_type != libc::PT_INTERP)
}

/// Keeps look-ups to the services that are part of the C library, whatever `nsswitch.conf` lists. Call it before each.
pub(crate) fn confine_name_service() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    static CONFINED: Once = Once::new();
    CONFINED.call_once(|| {
        if is_in_use() {
            for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files"), (c"group", c"files")] {
                // SAFETY: both are C strings, and no look-up runs before this has.
                unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
            }
        }
    });
}
