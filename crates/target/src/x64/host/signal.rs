//! The registers of a thread that a signal interrupted.
//!
//! Each function takes the context that the kernel passed to an `SA_SIGINFO` handler.
#![expect(unsafe_code, reason = "reads and changes the kernel's signal context")]

use std::ffi::{c_int, c_void};

unsafe fn register(context: *mut c_void, number: c_int) -> *mut usize {
    // SAFETY: the callers' contract makes `context` a live `ucontext_t`.
    unsafe { (&raw mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[number as usize]).cast() }
}

/// # Safety
/// `context` is that of the running signal handler.
pub unsafe fn program_counter(context: *mut c_void) -> usize {
    // SAFETY: by this function's contract.
    unsafe { *register(context, libc::REG_RIP) }
}

/// # Safety
/// `context` is that of the running signal handler.
pub unsafe fn stack_pointer(context: *mut c_void) -> usize {
    // SAFETY: by this function's contract.
    unsafe { *register(context, libc::REG_RSP) }
}

/// The current VM thread, if generated code was interrupted.
///
/// # Safety
/// `context` is that of the running signal handler.
pub unsafe fn thread_register(context: *mut c_void) -> usize {
    // SAFETY: by this function's contract.
    unsafe { *register(context, libc::REG_R15) }
}

/// Makes the thread resume as if it had called `target` from just before `return_address`. Whether the
/// code has a frame makes no difference here.
///
/// # Safety
/// `context` is that of the running signal handler, and the word below its stack pointer is free and writable.
pub unsafe fn simulate_call(
    context: *mut c_void,
    return_address: usize,
    target: usize,
    _has_frame: impl FnOnce() -> bool,
) {
    // SAFETY: by this function's contract.
    unsafe {
        let stack_pointer = register(context, libc::REG_RSP);
        *stack_pointer -= size_of::<usize>();
        (*stack_pointer as *mut usize).write(return_address);
        *register(context, libc::REG_RIP) = target;
    }
}

/// Makes the thread resume after the instruction whose access to memory has faulted. A load gives zero, so that the
/// value is one that its type allows.
///
/// # Safety
/// `context` is that of the running signal handler, whose thread is not allocating.
pub unsafe fn skip_access(context: *mut c_void) {
    use iced_x86::{Decoder, DecoderOptions, Mnemonic, Register};
    use libc::*;

    const LONGEST_INSTRUCTION: usize = 15;
    const GENERAL: [c_int; 16] = [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11,
        REG_R12, REG_R13, REG_R14, REG_R15,
    ];
    // SAFETY: by the contract. The decoder reads no further than the instruction, which is mapped.
    unsafe {
        let pc = register(context, REG_RIP);
        let bytes = std::slice::from_raw_parts(std::ptr::with_exposed_provenance(*pc), LONGEST_INSTRUCTION);
        let instruction = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
        *pc += instruction.len();
        // The registers of 32 bits are followed by those of 64.
        let index = (instruction.op0_register() as usize).wrapping_sub(Register::EAX as usize);
        let loads = [Mnemonic::Mov, Mnemonic::Movzx, Mnemonic::Movsx, Mnemonic::Movsxd];
        if index < 2 * GENERAL.len() && loads.contains(&instruction.mnemonic()) {
            *register(context, GENERAL[index % GENERAL.len()]) = 0;
        }
    }
}

/// Whether the thread was waiting in a system call, for input, another process or another thread.
///
/// # Safety
/// `context` is that of the running signal handler.
pub unsafe fn was_waiting(context: *mut c_void) -> bool {
    use libc::*;

    const SYSCALL: [u8; 2] = [0x0f, 0x05];
    // SAFETY: by the contract. Code is readable, and no mapping of it starts or ends with the running instruction.
    unsafe {
        let (pc, result) = (program_counter(context), *register(context, REG_RAX) as c_long);
        let is_syscall = |address| std::ptr::with_exposed_provenance::<[u8; 2]>(address).read() == SYSCALL;
        result == -c_long::from(EINTR) && is_syscall(pc - SYSCALL.len())
            || crate::host::REPEATED_CALLS.contains(&result) && is_syscall(pc)
    }
}
