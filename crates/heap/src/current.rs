//! The base of the range that the calling thread has entered: the only thread-local that links and references need.
//!
//! Every access to an object or to metadata reads it. A `thread_local!` in a library is compiled as a call, which
//! makes its callers save registers even after the linker has removed the call. So on x86-64 the variable is declared
//! in assembly, with the initial-exec model, which also works in a shared library.

pub use imp::base;
pub(crate) use imp::set_base;

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "Rust cannot choose the model of a thread-local")]
mod imp {
    use std::arch::{asm, global_asm};

    global_asm!(
        ".pushsection .tbss,\"awT\",@nobits",
        ".balign 8",
        ".globl goblet_range_base",
        ".hidden goblet_range_base",
        ".type goblet_range_base,@object",
        "goblet_range_base: .zero 8",
        ".popsection",
    );

    /// The address of the current range, or 0 if the thread has entered none.
    #[inline(always)]
    pub fn base() -> usize {
        let base;
        // SAFETY: this reads the calling thread's copy of the variable.
        unsafe {
            asm!(
                "mov {base}, qword ptr [rip + goblet_range_base@gottpoff]",
                "mov {base}, qword ptr fs:[{base}]",
                base = out(reg) base,
                options(pure, readonly, nostack, preserves_flags),
            );
        }
        base
    }

    #[inline]
    pub(crate) fn set_base(base: usize) {
        // SAFETY: this writes the calling thread's copy of the variable.
        unsafe {
            asm!(
                "mov {offset}, qword ptr [rip + goblet_range_base@gottpoff]",
                "mov qword ptr fs:[{offset}], {base}",
                offset = out(reg) _,
                base = in(reg) base,
                options(nostack, preserves_flags),
            );
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod imp {
    thread_local!(static BASE: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });

    /// The address of the current range, or 0 if the thread has entered none.
    #[inline]
    pub fn base() -> usize {
        BASE.get()
    }

    #[inline]
    pub(crate) fn set_base(base: usize) {
        BASE.set(base);
    }
}
