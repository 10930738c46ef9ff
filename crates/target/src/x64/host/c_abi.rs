//! Calls to and from C functions whose signatures are known only at run time, by the System V convention.
//!
//! Arguments and results travel in a [`Registers`], so two fixed pieces of code serve every signature.
#![expect(unsafe_code, reason = "calls through addresses, and is called by C")]

use std::arch::{asm, naked_asm};
use std::io;
use std::mem::offset_of;

use smallvec::SmallVec;

use crate::Pages;

pub use crate::asm::Location;

const RAX: usize = 0;
/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
const INTEGER_ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
const VECTOR_ARGUMENTS: u8 = 8;

impl Location {
    /// Where a variadic function wants an upper bound on the vector registers in use.
    pub const OF_VECTOR_COUNT: Self = Self::General(RAX as u8);

    pub fn of_result(is_float: bool) -> Self {
        if is_float { Self::Vector(0) } else { Self::General(RAX as u8) }
    }

    /// The place that the JDK's linker means by a `VMStorage`, unless that is a placeholder.
    pub fn of_storage(kind: i8, index_or_offset: i32) -> Option<Self> {
        match kind {
            0 => Some(Self::General(index_or_offset as u8)),
            1 => Some(Self::Vector(index_or_offset as u8)),
            3 => Some(Self::Stack(index_or_offset as usize / 8)),
            _ => None,
        }
    }

    /// The room that it takes in the JDK's buffer for a struct that is returned in registers.
    pub fn size(self) -> usize {
        if matches!(self, Self::Vector(_)) { 16 } else { 8 }
    }
}

/// Gives scalar arguments their locations, in order.
#[derive(Default)]
pub struct Assigner {
    integers: usize,
    vectors: u8,
    slots: usize,
}

impl Assigner {
    #[inline]
    pub fn next(&mut self, is_float: bool) -> Location {
        if is_float && self.vectors < VECTOR_ARGUMENTS {
            self.vectors += 1;
            Location::Vector(self.vectors - 1)
        } else if !is_float && self.integers < INTEGER_ARGUMENTS.len() {
            self.integers += 1;
            Location::General(INTEGER_ARGUMENTS[self.integers - 1])
        } else {
            self.slots += 1;
            Location::Stack(self.slots - 1)
        }
    }
}

/// The registers that carry arguments or results.
#[derive(Default)]
#[repr(C)]
pub struct Registers {
    general: [u64; 10],
    vectors: [u64; VECTOR_ARGUMENTS as usize],
}

impl Registers {
    #[inline]
    pub fn at(&mut self, register: Location) -> &mut u64 {
        match register {
            Location::General(number) => &mut self.general[usize::from(number)],
            Location::Vector(number) => &mut self.vectors[usize::from(number)],
            Location::Stack(_) => panic!("{register:?} is not a register"),
        }
    }
}

/// A call to C that is being put together.
#[derive(Default)]
pub struct Call {
    registers: Registers,
    stack: SmallVec<[u64; 8]>,
}

impl Call {
    #[inline]
    pub fn at(&mut self, location: Location) -> &mut u64 {
        let Location::Stack(slot) = location else { return self.registers.at(location) };
        self.stack.resize(self.stack.len().max(slot + 1), 0);
        &mut self.stack[slot]
    }

    /// Makes the call, which leaves its results in the registers.
    ///
    /// # Safety
    ///
    /// `function` is a C function that takes these arguments.
    pub unsafe fn invoke(&mut self, function: usize) {
        // A variadic function wants an upper bound on the vector registers in use.
        self.registers.general[RAX] = VECTOR_ARGUMENTS.into();
        // SAFETY: the caller's promise.
        unsafe { invoke(&mut self.registers, function, self.stack.as_ptr(), self.stack.len()) };
    }
}

#[unsafe(naked)]
unsafe extern "C" fn invoke(registers: &mut Registers, function: usize, stack: *const u64, slots: usize) {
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

/// A call from C, while a [`Callback`] handles it. Results go into its registers.
#[repr(C)]
pub struct Incoming {
    pub registers: Registers,
    stack: *const u64,
}

impl Incoming {
    /// Offsets, for [`receive_with`](crate::receive_with).
    pub const VECTORS: usize = offset_of!(Registers, vectors);
    pub const STACK: usize = offset_of!(Self, stack);

    /// # Safety
    ///
    /// The caller passed an argument there.
    #[inline]
    pub unsafe fn argument(&mut self, location: Location) -> u64 {
        match location {
            // SAFETY: the caller's promise.
            Location::Stack(slot) => unsafe { self.stack.add(slot).read() },
            register => *self.registers.at(register),
        }
    }
}

type Handler = Box<dyn Fn(&mut Incoming) + Send + Sync>;

/// A closure that C can call as a function of any signature, until it is dropped.
pub struct Callback {
    code: Pages,
    _handler: Box<Handler>,
}

impl Callback {
    pub fn new(handler: impl Fn(&mut Incoming) + Send + Sync + 'static) -> io::Result<Self> {
        const MOV_R10: &[u8] = &[0x49, 0xba];
        const MOV_R11: &[u8] = &[0x49, 0xbb];
        const JMP_R11: &[u8] = &[0x41, 0xff, 0xe3];
        let handler: Box<Handler> = Box::new(Box::new(handler));
        let (data, entry) = ((&raw const *handler).expose_provenance(), receive as *const () as usize);
        let stub = [MOV_R10, &data.to_le_bytes(), MOV_R11, &entry.to_le_bytes(), JMP_R11].concat();
        Ok(Self { code: Pages::of_code(&stub)?, _handler: handler })
    }

    pub fn address(&self) -> usize {
        self.code.start().expose_provenance()
    }
}

/// The body of a naked function that hands a call from C to `extern "C" fn(usize, &mut Incoming)`. The word is what a
/// [`Callback`]'s stub or an [entry thunk](crate::Target::entry_thunk) has put in `r10`.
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

/// Entered from a [`Callback`]'s stub, with its handler.
#[unsafe(naked)]
unsafe extern "C" fn receive() {
    extern "C" fn dispatch(handler: &Handler, incoming: &mut Incoming) {
        handler(incoming);
    }
    receive_with!(dispatch)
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

/// Gives the thread IEEE 754's default arithmetic, as Java needs it, until this is dropped. C code may change the
/// rounding, or have subnormal numbers flushed to zero.
pub struct DefaultFloatModes {
    /// MXCSR as it was, if that had to change.
    outer: Option<u32>,
}

impl DefaultFloatModes {
    const DEFAULT: u32 = 0x1f80;
    /// The other bits of MXCSR record exceptions.
    const MODES: u32 = 0xffc0;

    #[inline]
    pub fn enter() -> Self {
        let mut found = 0u32;
        // SAFETY: the operand is writable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut found, options(nostack, preserves_flags)) };
        Self { outer: (found & Self::MODES != Self::DEFAULT).then_some(found).inspect(|_| Self::set(Self::DEFAULT)) }
    }

    /// Also undoes what C code has changed since the start.
    fn restore(self) {
        Self::set(Self::DEFAULT);
    }

    #[inline]
    fn set(modes: u32) {
        // SAFETY: Rust code runs with the default modes, or returns to the C that set others.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &modes, options(nostack)) };
    }
}

impl Drop for DefaultFloatModes {
    #[inline]
    fn drop(&mut self) {
        self.outer.into_iter().for_each(Self::set);
    }
}

/// Runs `body` with the [default modes](DefaultFloatModes), and leaves the thread those that it had before.
pub fn with_default_float_modes<T>(body: impl FnOnce() -> T) -> T {
    let modes = DefaultFloatModes::enter();
    let result = body();
    modes.restore();
    result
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_reach_c_in_registers_and_on_the_stack() {
        for count in [9, 10] {
            let (mut text, format) = ([0u8; 200], format!("{}\0", "%ld %.1f ".repeat(count)));
            let (mut call, mut assigner) = (Call::default(), Assigner::default());
            for fixed in [text.as_mut_ptr().expose_provenance(), text.len(), format.as_ptr().expose_provenance()] {
                *call.at(assigner.next(false)) = fixed as u64;
            }
            for number in 0..count {
                *call.at(assigner.next(false)) = number as u64;
                *call.at(assigner.next(true)) = (number as f64 + 0.5).to_bits();
            }
            // SAFETY: the arguments suit the format.
            unsafe { call.invoke(libc::snprintf as *const () as usize) };
            let length = *call.at(Location::of_result(false));
            let expected: String = (0..count).map(|number| format!("{number} {number}.5 ")).collect();
            assert_eq!(&text[..length as u32 as usize], expected.as_bytes());
        }
    }

    #[test]
    fn a_callback_sees_its_arguments_and_returns_a_result() {
        let callback = Callback::new(|incoming| {
            let mut assigner = Assigner::default();
            // SAFETY: the call below passes these.
            let mut next = |is_float| unsafe { incoming.argument(assigner.next(is_float)) };
            let digits = (0..8).fold(0, |digits, _| digits * 10 + next(false));
            let sum = digits as f64 + f64::from_bits(next(true));
            *incoming.registers.at(Location::of_result(true)) = sum.to_bits();
        })
        .unwrap();
        // SAFETY: a callback takes any signature.
        let function: extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, f64) -> f64 =
            unsafe { std::mem::transmute(callback.address()) };
        assert_eq!(function(1, 2, 3, 4, 5, 6, 7, 8, 0.25), 12_345_678.25);
    }
}
