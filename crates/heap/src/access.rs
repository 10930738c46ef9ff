//! How Rust code loads and stores the references in objects, with the barriers that `abi::barrier` defines.
#![expect(unsafe_code, reason = "reads and writes slots")]

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32, fence};

use abi::barrier::{self, Load, Mutator, Store, Table};
use abi::object::HEADER_SIZE;

use crate::generational::{is_dead, is_young};
use crate::object::{SLOT_SIZE, WORD};
use crate::range::{at, base};
use crate::{ObjRef, ShapeKind};

/// Performs a barrier's steps at once.
struct Running;

impl Mutator for Running {
    /// An address and a number of bytes, which is not zero.
    type Slot = (*const u8, usize);
    type Reference = Option<ObjRef>;

    #[inline(always)]
    fn mark(&mut self, (address, bytes): Self::Slot, table: Table, value: u8) {
        let first = address.addr() - base();
        fence(Release);
        // SAFETY: a table has an entry for every offset in the range.
        let mark = |index| unsafe { &*at::<AtomicU8>(table.start as usize + index) }.store(value, Relaxed);
        mark(first >> table.shift);
        if bytes > SLOT_SIZE {
            ((first >> table.shift) + 1..((first + bytes - 1) >> table.shift) + 1).for_each(mark);
        }
    }
}

fn bits(object: Option<ObjRef>) -> u32 {
    object.map_or(0, ObjRef::bits)
}

/// A field or element of reference type. Like an [`ObjRef`], it is stale after the next safepoint.
///
/// A load acquires and a store releases, so an object that Rust code has filled is published with its reference.
#[derive(Clone, Copy)]
pub struct ReferenceSlot<'a>(&'a AtomicU32);

impl ReferenceSlot<'_> {
    /// # Safety
    /// `address` is such a slot, of an object that does not move while the result is used.
    #[inline]
    pub unsafe fn at(address: *mut u8) -> Self {
        // SAFETY: by the contract.
        Self(unsafe { AtomicU32::from_ptr(address.cast()) })
    }

    #[inline]
    pub fn load(self, load: Load) -> Option<ObjRef> {
        barrier::load(&mut Running, load, |_| ObjRef::from_bits(self.0.load(Acquire)))
    }

    #[inline(always)]
    fn write<T>(self, value: Option<ObjRef>, write: impl FnOnce() -> T) -> T {
        let store = if value.is_some() { Store::Any } else { Store::Null };
        barrier::store(&mut Running, (self.0.as_ptr().cast(), SLOT_SIZE), store, |_| write())
    }

    #[inline]
    pub fn store(self, value: Option<ObjRef>) {
        self.write(value, || self.0.store(bits(value), Release));
    }

    /// Stores `new` if the slot holds `expected`, and returns what it held. It is volatile.
    #[inline]
    pub fn compare_and_exchange(self, expected: Option<ObjRef>, new: Option<ObjRef>) -> Option<ObjRef> {
        let exchange = || self.0.compare_exchange(bits(expected), bits(new), SeqCst, SeqCst).unwrap_or_else(|old| old);
        barrier::load(&mut Running, Load::Weak, |_| ObjRef::from_bits(self.write(new, exchange)))
    }
}

/// Consecutive elements of an array of references, which share one write barrier. It is stale after the next safepoint.
#[derive(Clone, Copy)]
pub struct ReferenceSlots<'a>(&'a [AtomicU32]);

impl<'a> ReferenceSlots<'a> {
    /// # Safety
    /// There are `count` such elements at `address`, in an array that does not move while the result is used.
    #[inline]
    pub unsafe fn at(address: *mut u8, count: usize) -> Self {
        // SAFETY: by the contract.
        Self(unsafe { std::slice::from_raw_parts(address.cast(), count) })
    }

    /// Reads each element once, whatever other threads do.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Option<ObjRef>> + use<'a> {
        self.0.iter().map(|slot| ReferenceSlot(slot).load(Load::Strong))
    }

    #[inline(always)]
    fn write(self, store: Store, write: impl FnOnce()) {
        if !self.0.is_empty() {
            barrier::store(&mut Running, (self.0.as_ptr().cast(), size_of_val(self.0)), store, |_| write());
        }
    }

    /// Stores `values` from the first element on, until either runs out. Returns how many it stored.
    #[inline]
    pub fn fill_from(self, values: impl Iterator<Item = Option<ObjRef>>) -> usize {
        let mut count = 0;
        let write = || count = self.0.iter().zip(values).map(|(slot, value)| slot.store(bits(value), Relaxed)).count();
        self.write(Store::Any, write);
        count
    }

    #[inline]
    pub fn clear(self) {
        self.write(Store::Null, || self.0.iter().for_each(|slot| slot.store(0, Relaxed)));
    }

    /// `source` has the same length, and may overlap. It assumes that `memmove` tears no aligned element.
    #[inline]
    pub fn copy_from(self, source: Self) {
        assert_eq!(self.0.len(), source.0.len());
        // SAFETY: both have so many elements, and atomics may be written through a shared reference.
        self.write(Store::Any, || unsafe { self.0.as_ptr().cast_mut().copy_from(source.0.as_ptr(), self.0.len()) });
    }
}

/// What `Unsafe` means by a base and an offset. The result is stale after the next safepoint.
#[inline]
pub fn raw_address(base: Option<ObjRef>, offset: usize) -> *mut u8 {
    base.map_or(std::ptr::with_exposed_provenance_mut(offset), |object| object.address().wrapping_add(offset))
}

/// The object in a weak root, unless it has died. No other use of the root may come first.
#[inline]
pub fn load_weak_root(bits: u32) -> Option<ObjRef> {
    barrier::load(&mut Running, Load::Weak, |_| ObjRef::from_bits(bits).filter(|&object| !is_dead(object)))
}

/// Copies all but the header of `original` to `copy`.
///
/// # Safety
/// `copy` is the thread's newest object, has the same class and size, and no safepoint has come since its allocation.
pub unsafe fn copy_contents(original: ObjRef, copy: ObjRef) {
    let (from, to, size) = (original.address(), copy.address(), original.size());
    let write = |_: &mut Running| {
        for offset in (HEADER_SIZE as usize..size).step_by(WORD) {
            // SAFETY: both objects have `size` bytes. Whole words are copied, so a racing store cannot tear a field.
            unsafe { to.add(offset).cast::<u64>().write(from.add(offset).cast::<u64>().read_volatile()) };
        }
    };
    if original.shape().kind == ShapeKind::PrimitiveArray {
        return write(&mut Running);
    }
    let store = if is_young(copy.bits()) { Store::Initializing } else { Store::Any };
    barrier::store(&mut Running, (to, size), store, write);
}
