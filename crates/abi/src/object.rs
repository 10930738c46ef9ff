//! The layout of objects. A reference is the object's offset in the range divided by 8; null is 0.

pub const REF_SHIFT: u32 = 3;
pub const REF_SIZE: u32 = 4;
pub const ALIGNMENT: u32 = 1 << REF_SHIFT;

/// `u32`: the offset of the object's class in the range.
pub const CLASS: u32 = 0;
/// `u32`: lock bits, the collector's bits and the identity hash. It is zero in a new object.
pub const STATUS: u32 = 4;
pub const HEADER_SIZE: u32 = 8;
/// `i32`.
pub const ARRAY_LENGTH: u32 = 8;

/// The offset of element 0 in an array whose elements take `1 << shift` bytes.
#[inline]
pub const fn array_base(shift: u32) -> u32 {
    if shift == 3 { 16 } else { 12 }
}

/// Some thread holds the monitor. That thread's lock stack names the object.
pub const LOCKED: u32 = 1;
/// Some thread is parked until the monitor is free, so releasing it takes the runtime.
pub const CONTENDED: u32 = 2;
/// The collector's own bits.
pub const COLLECTOR_BITS: u32 = 0b11_1100;
/// The identity hash fills the rest of the status word. Zero means that none was asked for yet.
pub const HASH_SHIFT: u32 = 6;

/// An entry of a lock stack is a `u64`: the reference, plus this bit when an earlier entry holds the same monitor.
pub const LOCK_REENTERED: u64 = 1 << 32;

/// Generated code allocates arrays of up to this many elements itself, so its sums cannot overflow.
pub const MAX_INLINE_ARRAY_LENGTH: u32 = 1 << 20;

/// The bytes of the largest allocation buffer. It is zeroed just before it is used, and is then still in the cache.
pub const MAX_BUFFER_SIZE: u32 = 16 << 10;
