//! The procedure call standard for AArch64, as Linux has it: variadic arguments travel as any others do.

use std::arch::{asm, naked_asm};
use std::mem::offset_of;

use asm_a64::reg::{IP0, IP1};
use asm_a64::{Encoder, Op, Width};

use crate::host::c_abi::{Location, Registers};

pub(crate) const INTEGER_ARGUMENTS: [u8; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
pub(crate) const VECTOR_ARGUMENTS: u8 = 8;
/// The type of a `VMStorage` on the stack.
pub(crate) const STACK_STORAGE: i8 = 2;

impl Location {
    /// Where a variadic function wants an upper bound on the vector registers in use.
    pub const OF_VECTOR_COUNT: Option<Self> = None;
}

#[unsafe(naked)]
pub(crate) unsafe extern "C" fn invoke(registers: &mut Registers, function: usize, stack: *const u64, slots: usize) {
    naked_asm!(
        "stp x29, x30, [sp, -32]!; mov x29, sp; str x19, [sp, 16]",
        "mov x19, x0; mov x16, x1",
        "sub x9, x29, x3, lsl 3; and sp, x9, -16; b 3f",
        "2: ldr x9, [x2, x3, lsl 3]; str x9, [sp, x3, lsl 3]",
        "3: subs x3, x3, 1; b.hs 2b",
        "ldp d0, d1, [x19, {vectors}]; ldp d2, d3, [x19, {vectors} + 16]",
        "ldp d4, d5, [x19, {vectors} + 32]; ldp d6, d7, [x19, {vectors} + 48]",
        "ldp x0, x1, [x19]; ldp x2, x3, [x19, 16]; ldp x4, x5, [x19, 32]; ldp x6, x7, [x19, 48]; ldr x8, [x19, 64]",
        "blr x16",
        "stp x0, x1, [x19]; stp d0, d1, [x19, {vectors}]; stp d2, d3, [x19, {vectors} + 16]",
        "mov sp, x29; ldr x19, [sp, 16]; ldp x29, x30, [sp], 32; ret",
        vectors = const offset_of!(Registers, vectors),
    )
}

/// Code that hands `word` to a [`receive_with`](crate::receive_with) at `address`.
pub(crate) fn jump_with(word: usize, address: usize) -> Vec<u8> {
    let mut code = Encoder::default();
    code.constant(Width::X, IP0, word as u64);
    code.constant(Width::X, IP1, address as u64);
    code.put(Op::BR.n(IP1));
    code.finish().expect("it has no label")
}

/// The body of a naked function that hands a call from C to `extern "C" fn(usize, &mut Incoming)`. The word is what a
/// callback's stub or an [entry thunk](crate::Target::entry_thunk) has put in `x16`.
#[macro_export]
macro_rules! receive_with {
    ($dispatch:path) => {
        std::arch::naked_asm!(
            "stp x29, x30, [sp, -16]!; mov x29, sp; sub sp, sp, {size}",
            "stp x0, x1, [sp]; stp x2, x3, [sp, 16]; stp x4, x5, [sp, 32]; stp x6, x7, [sp, 48]; str x8, [sp, 64]",
            "stp d0, d1, [sp, {vectors}]; stp d2, d3, [sp, {vectors} + 16]",
            "stp d4, d5, [sp, {vectors} + 32]; stp d6, d7, [sp, {vectors} + 48]",
            "add x9, x29, 16; str x9, [sp, {stack}]",
            "mov x0, x16; mov x1, sp; bl {dispatch}",
            "ldp x0, x1, [sp]; ldp d0, d1, [sp, {vectors}]; ldp d2, d3, [sp, {vectors} + 16]",
            "mov sp, x29; ldp x29, x30, [sp], 16; ret",
            size = const size_of::<$crate::host::c_abi::Incoming>().next_multiple_of(16),
            vectors = const $crate::host::c_abi::Incoming::VECTORS,
            stack = const $crate::host::c_abi::Incoming::STACK,
            dispatch = sym $dispatch,
        )
    };
}

/// The body of the naked function at which the kernel starts a program, which has the C library call `main`.
#[macro_export]
macro_rules! start_with {
    ($main:path) => {
        std::arch::naked_asm!(
            // The dynamic linker has left its own handler for the exit in `x0`.
            "mov x29, 0; mov x30, 0; mov x5, x0; ldr x1, [sp]; add x2, sp, 8; mov x6, sp",
            "mov x3, 0; mov x4, 0; adrp x0, {main}; add x0, x0, :lo12:{main}",
            "bl __libc_start_main",
            "brk 0",
            main = sym $main,
        )
    };
}

pub(crate) const DEFAULT_FLOAT_MODES: u32 = 0;

/// FPCR, unless it has the default modes.
#[inline]
pub(crate) fn other_float_modes() -> Option<u32> {
    let found: u64;
    // SAFETY: it only reads the register.
    unsafe { asm!("mrs {}, fpcr", out(reg) found, options(nomem, nostack, preserves_flags)) };
    (found as u32 != DEFAULT_FLOAT_MODES).then_some(found as u32)
}

#[inline]
pub(crate) fn set_float_modes(modes: u32) {
    // SAFETY: Rust code runs with the default modes, or returns to the C that set others.
    unsafe { asm!("msr fpcr, {}", in(reg) u64::from(modes), options(nostack)) };
}

/// C's `va_list`, which a function gets the address of.
#[repr(C)]
pub struct VaList {
    stack: *const u64,
    /// The ends of the saved general and vector registers.
    ends: [*const u8; 2],
    /// From there back to the next of each kind.
    offsets: [i32; 2],
}

impl VaList {
    /// `va_arg`, as bits.
    ///
    /// # Safety
    ///
    /// The list has another argument, of that kind.
    pub unsafe fn next(&mut self, is_float: bool) -> u64 {
        let kind = usize::from(is_float);
        let (argument, offset) = (self.stack, self.offsets[kind]);
        let argument = if offset < 0 {
            self.offsets[kind] += 8 << kind;
            self.ends[kind].wrapping_offset(offset as isize).cast()
        } else {
            self.stack = argument.wrapping_add(1);
            argument
        };
        // SAFETY: the caller's promise.
        unsafe { argument.read() }
    }
}
