//! Encodes AArch64, for the portable assembler and the compiler's back end.
//!
//! An [`Op`] is one instruction. It is made without its registers, which can be filled in much later. The [`Encoder`]
//! collects instructions, resolves labels, and has the short sequences for what one instruction cannot do.
//!
//! This crate is internal to goblet: its API changes without notice.

mod atomic;
mod encoder;
mod memory;
mod op;
mod simd;
#[cfg(test)]
mod tests;

pub use atomic::Update;
pub use encoder::{Encoder, Label, TooFar};
pub use memory::{Address, Transfer};
pub use op::{Alu, Cond, Extend, Op, Shift, Width};
pub use simd::Simd;

/// Registers go by their numbers. These are the general ones with a role.
pub mod reg {
    pub const RESULT: u8 = 0;
    /// Java's. They are C's moved up by one, since the result's register also names the callee.
    pub const ARGUMENTS: [u8; abi::REGISTER_ARGUMENTS] = [1, 2, 3, 4, 5, 6];
    /// The encoder's own: it computes addresses here.
    pub const IP0: u8 = 16;
    /// The encoder's own: it puts constants here.
    pub const IP1: u8 = 17;
    pub const BASE: u8 = 27;
    pub const THREAD: u8 = 28;
    /// The address of `abi::range::BARRIER_TABLE`, which no instruction could reach from the base.
    pub const TABLE: u8 = 29;
    pub const LR: u8 = 30;
    pub const ZR: u8 = 31;
    /// An instruction has the same bits for this as for [`ZR`], and its form says which it means.
    pub const SP: u8 = 63;

    /// One bit for each general register that can hold a value of compiled code.
    pub const GENERAL: u32 = ((1 << BASE) - 1) & !(1 << IP0 | 1 << IP1);
    /// The same for floating point. C expects `v8` to `v15` to be kept, and so Java leaves them alone.
    pub const FLOAT: u32 = !(0xff << 8 | 1 << FLOAT_SCRATCH);
    pub const FLOAT_SCRATCH: u8 = 31;
}
