//! The System V convention for C.
#![expect(unsafe_code, reason = "calls through addresses, and is called by C")]

use std::arch::{asm, naked_asm};
use std::mem::offset_of;

use crate::host::c_abi::{Location, Registers};

/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
pub(crate) const INTEGER_ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
pub(crate) const VECTOR_ARGUMENTS: u8 = 8;
/// The type of a `VMStorage` on the stack.
pub(crate) const STACK_STORAGE: i8 = 3;

impl Location {
    /// Where a variadic function wants an upper bound on the vector registers in use.
    pub const OF_VECTOR_COUNT: Option<Self> = Some(Self::General(0));
}

#[unsafe(naked)]
pub(crate) unsafe extern "C" fn invoke(registers: &mut Registers, function: usize, stack: *const u64, slots: usize) {
    naked_asm!(
        "push rbp; mov rbp, rsp; push rbx; push rbx",
        "mov rbx, rdi; mov r11, rsi",
        // An odd number of slots needs padding, to keep the stack aligned.
        "test cl, 1; jz 3f; push rax; jmp 3f",
        "2: push qword ptr [rdx + rcx * 8]",
        "3: sub rcx, 1; jnc 2b",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movq xmm\n, qword ptr [rbx + {vectors} + \n * 8]",
        ".endr",
        "mov rax, [rbx]; mov rcx, [rbx + 8]; mov rdx, [rbx + 16]",
        "mov rsi, [rbx + 48]; mov rdi, [rbx + 56]; mov r8, [rbx + 64]; mov r9, [rbx + 72]",
        "call r11",
        "mov [rbx], rax; mov [rbx + 16], rdx",
        "movq qword ptr [rbx + {vectors}], xmm0; movq qword ptr [rbx + {vectors} + 8], xmm1",
        "mov rbx, [rbp - 8]; leave; ret",
        vectors = const offset_of!(Registers, vectors),
    )
}

/// Code that hands `word` to a [`receive_with`](crate::receive_with) at `address`.
pub(crate) fn jump_with(word: usize, address: usize) -> Vec<u8> {
    const MOV_R10: &[u8] = &[0x49, 0xba];
    const MOV_R11: &[u8] = &[0x49, 0xbb];
    const JMP_R11: &[u8] = &[0x41, 0xff, 0xe3];
    [MOV_R10, &word.to_le_bytes(), MOV_R11, &address.to_le_bytes(), JMP_R11].concat()
}

/// The body of a naked function that hands a call from C to `extern "C" fn(usize, &mut Incoming)`. The word is what a
/// callback's stub or an [entry thunk](crate::Target::entry_thunk) has put in `r10`.
#[macro_export]
macro_rules! receive_with {
    ($dispatch:path) => {
        std::arch::naked_asm!(
            "push rbp; mov rbp, rsp; sub rsp, {size}",
            "mov [rsp + 8], rcx; mov [rsp + 16], rdx; mov [rsp + 48], rsi",
            "mov [rsp + 56], rdi; mov [rsp + 64], r8; mov [rsp + 72], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            r"movq qword ptr [rsp + {vectors} + \n * 8], xmm\n",
            ".endr",
            "lea rax, [rbp + 16]; mov [rsp + {stack}], rax",
            "mov rdi, r10; mov rsi, rsp; call {dispatch}",
            "mov rax, [rsp]; mov rdx, [rsp + 16]",
            "movq xmm0, qword ptr [rsp + {vectors}]; movq xmm1, qword ptr [rsp + {vectors} + 8]",
            "leave; ret",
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
            // The dynamic linker has left its own handler for the exit in `rdx`.
            "xor ebp, ebp; mov r9, rdx; pop rsi; mov rdx, rsp",
            "and rsp, -16; push rax; push rsp",
            "xor ecx, ecx; xor r8d, r8d; lea rdi, [rip + {main}]",
            "call qword ptr [rip + __libc_start_main@GOTPCREL]",
            "ud2",
            main = sym $main,
        )
    };
}

pub(crate) const DEFAULT_FLOAT_MODES: u32 = 0x1f80;

/// MXCSR, unless it has the default modes.
#[inline]
pub(crate) fn other_float_modes() -> Option<u32> {
    /// The other bits record exceptions.
    const MODES: u32 = 0xffc0;
    let mut found = 0u32;
    // SAFETY: the operand is writable.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut found, options(nostack, preserves_flags)) };
    (found & MODES != DEFAULT_FLOAT_MODES).then_some(found)
}

#[inline]
pub(crate) fn set_float_modes(modes: u32) {
    // SAFETY: Rust code runs with the default modes, or returns to the C that set others.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &modes, options(nostack)) };
}

/// What C's `va_list` points to.
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    vector_offset: u32,
    stack: *const u64,
    saved_registers: *const u8,
}

impl VaList {
    /// `va_arg`, as bits.
    ///
    /// # Safety
    ///
    /// The list has another argument, of that kind.
    pub unsafe fn next(&mut self, is_float: bool) -> u64 {
        const INTEGERS_END: u32 = INTEGER_ARGUMENTS.len() as u32 * 8;
        const VECTORS_END: u32 = INTEGERS_END + VECTOR_ARGUMENTS as u32 * 16;
        let (offset, step, end) = if is_float {
            (&mut self.vector_offset, 16, VECTORS_END)
        } else {
            (&mut self.integer_offset, 8, INTEGERS_END)
        };
        let argument = if *offset < end {
            self.saved_registers.wrapping_add(std::mem::replace(offset, *offset + step) as usize).cast()
        } else {
            let next = self.stack.wrapping_add(1);
            std::mem::replace(&mut self.stack, next)
        };
        // SAFETY: the caller's promise.
        unsafe { argument.read() }
    }
}
