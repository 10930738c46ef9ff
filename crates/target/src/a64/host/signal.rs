//! The registers of a thread that a signal interrupted.
//!
//! Each function takes the context that the kernel passed to an `SA_SIGINFO` handler.

use std::ffi::{c_long, c_void};

use abi::frame::{MIN_SIZE, RETURN_ADDRESS_SIZE, return_slot_into};
use asm_a64::reg::{LR, THREAD};

unsafe fn machine<'a>(context: *mut c_void) -> &'a mut libc::mcontext_t {
    // SAFETY: the callers' contract makes `context` a live `ucontext_t`.
    unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext }
}

unsafe fn instruction(address: u64) -> u32 {
    // SAFETY: callers pass the address of code, which is readable.
    unsafe { std::ptr::with_exposed_provenance::<u32>(address as usize).read() }
}

/// # Safety
/// `context` is that of the running signal handler.
pub unsafe fn program_counter(context: *mut c_void) -> usize {
    // SAFETY: by the contract.
    unsafe { machine(context).pc as usize }
}

/// # Safety
/// As for [`program_counter`].
pub unsafe fn stack_pointer(context: *mut c_void) -> usize {
    // SAFETY: by the contract.
    unsafe { machine(context).sp as usize }
}

/// The current VM thread, if generated code was interrupted.
///
/// # Safety
/// As for [`program_counter`].
pub unsafe fn thread_register(context: *mut c_void) -> usize {
    // SAFETY: by the contract.
    unsafe { machine(context).regs[usize::from(THREAD)] as usize }
}

/// Makes the thread resume as if it had called `target` from just before `return_address`. Code without a frame gets
/// the smallest, to keep its own return address.
///
/// # Safety
/// `context` is that of the running signal handler, and what is below its stack pointer is free and writable.
pub unsafe fn simulate_call(
    context: *mut c_void,
    return_address: usize,
    target: usize,
    has_frame: impl FnOnce() -> bool,
) {
    // SAFETY: by the contract.
    unsafe {
        let machine = machine(context);
        let outer = std::mem::replace(&mut machine.regs[usize::from(LR)], return_address as u64);
        if !has_frame() {
            std::ptr::with_exposed_provenance_mut::<u64>(return_slot_into(machine.sp as usize)).write(outer);
            machine.sp -= u64::from(MIN_SIZE + RETURN_ADDRESS_SIZE);
        }
        machine.pc = target as u64;
    }
}

/// Makes the thread resume after the instruction whose access to memory has faulted. A load gives zero, so that the
/// value is one that its type allows. An exclusive store succeeds, so that its loop ends.
///
/// # Safety
/// As for [`program_counter`].
pub unsafe fn skip_access(context: *mut c_void) {
    // SAFETY: by the contract.
    let (machine, word) = unsafe { (machine(context), instruction(program_counter(context) as u64)) };
    machine.pc += 4;
    // The C library may copy or fill with three instructions in a row, none of which can run without those before.
    if word & 0xfb20_0c00 == 0x1900_0400 {
        let stage = if word >> 22 & 3 == 3 { word >> 14 & 3 } else { word >> 22 & 3 };
        machine.pc += 4 * u64::from(2u32.saturating_sub(stage));
        return;
    }
    let (is_general, loads) = (word >> 26 & 1 == 0, word >> 22 & 1 != 0);
    let (is_single, is_pair) = (word >> 27 & 7 == 0b111, word >> 27 & 7 == 0b101);
    // Rust's loops end when an access has moved its base far enough.
    let step = match (is_single && word >> 21 & 1 == 0 && word >> 24 & 1 == 0 && word >> 10 & 1 != 0, is_pair) {
        (true, _) => (word as i32) << 11 >> 23,
        (_, true) if word >> 23 & 1 != 0 => (word as i32) << 10 >> 25 << (2 + (word >> (30 + u32::from(is_general)))),
        _ => 0,
    };
    if let Some(base) = machine.regs.get_mut((word >> 5 & 31) as usize) {
        *base = base.wrapping_add_signed(step.into());
    }
    let results: &[u32] = match word >> 23 & 0x7f {
        _ if !is_general => &[],
        0b001_0000 if !loads => &[16],
        0b001_0000 | 0b001_0001 if loads && word >> 21 & 1 == 0 => &[0],
        _ if is_pair && loads => &[0, 10],
        _ if is_single && word >> 22 & 3 != 0 => &[0],
        _ => &[],
    };
    for field in results {
        machine.regs.get_mut((word >> field & 31) as usize).into_iter().for_each(|register| *register = 0);
    }
}

/// Whether the thread was waiting in a system call, for input, another process or another thread.
///
/// # Safety
/// As for [`program_counter`].
pub unsafe fn was_waiting(context: *mut c_void) -> bool {
    const SVC: u32 = 0xd400_0001;
    // SAFETY: by the contract. No mapping of code starts with an instruction that follows a system call.
    unsafe {
        let machine = machine(context);
        let (result, number) = (machine.regs[0] as c_long, machine.regs[8] as c_long);
        result == -c_long::from(libc::EINTR) && instruction(machine.pc - 4) == SVC
            || crate::host::REPEATED_CALLS.contains(&number) && instruction(machine.pc) == SVC
    }
}
