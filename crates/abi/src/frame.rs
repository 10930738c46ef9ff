//! The shape that every Java frame has on every machine, once it is complete.
//!
//! ```text
//! the caller's sp  ->  | ...            |
//!                      | return address |  sp + size
//!                      | slots          |
//!              sp  ->  | slot 0         |
//! ```
//!
//! Where a call pushes its return address, that is already in place. Where it uses a link register, the callee stores
//! it there as it makes its frame. So the return address *into* a frame that is in a call lies just below that frame.

pub const SLOT_SIZE: u32 = 8;
pub const RETURN_ADDRESS_SIZE: u32 = 8;
/// That of the stack pointer at a call.
pub const STACK_ALIGNMENT: u32 = 16;
/// The size of the smallest frame that can call. That of a native method is one, and its slot links to the method.
pub const MIN_SIZE: u32 = aligned(0);

/// The size of the smallest frame of at least `bytes` that keeps the stack aligned.
pub const fn aligned(bytes: u32) -> u32 {
    (bytes + RETURN_ADDRESS_SIZE).next_multiple_of(STACK_ALIGNMENT) - RETURN_ADDRESS_SIZE
}

/// The address of the return address into the frame at `sp`, which is in a call.
pub const fn return_slot_into(sp: usize) -> usize {
    sp - RETURN_ADDRESS_SIZE as usize
}

/// The stack pointer of the frame that the return address at `slot` returns to.
pub const fn sp_above(slot: usize) -> usize {
    slot + RETURN_ADDRESS_SIZE as usize
}
