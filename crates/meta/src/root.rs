//! References from metadata to objects.
#![expect(unsafe_code, reason = "the collector rewrites slots that it knows by their offsets")]

use std::sync::MutexGuard;
use std::sync::atomic::{AtomicU32, Ordering};

use heap::{ObjRef, range};

use crate::Arena;
use crate::link::offset_of;

/// A slot in metadata that is set once. The collector learns of it only when it holds an object that can move, so it
/// never reads the metadata of an image.
#[derive(Default)]
#[repr(transparent)]
pub struct Root(AtomicU32);

impl Root {
    #[inline]
    pub fn get(&self) -> Option<ObjRef> {
        ObjRef::from_bits(self.0.load(Ordering::Acquire))
    }

    /// Stores `object` unless another thread came first, and returns what the slot holds then.
    pub fn set(&self, arena: Arena, object: ObjRef) -> ObjRef {
        if self.0.compare_exchange(0, object.bits(), Ordering::AcqRel, Ordering::Acquire).is_ok() {
            Self::register(arena, offset_of(self), object);
        }
        self.get().unwrap_or(object)
    }

    /// Empties the slot, to roll back what filled it.
    pub fn clear(&self) {
        let slot = offset_of(self);
        let mut slots = root_slots();
        slots.moving.retain(|&(other, _)| other != slot);
        slots.settled.retain(|&(other, _)| other != slot);
        self.0.store(0, Ordering::Release);
    }

    /// Tells the collector that the `u32` at offset `slot` of the range, aligned or not, holds `object`.
    pub fn register(arena: Arena, slot: u32, object: ObjRef) {
        if !heap::is_immortal(object.bits()) {
            root_slots().moving.push((slot, arena));
        }
    }

    pub(crate) fn raw(&self) -> &AtomicU32 {
        &self.0
    }
}

/// The registered slots, with the arenas that keep them alive.
#[derive(Default)]
pub struct RootSlots {
    /// Those whose objects [may move](heap::may_move) in the next pause, and the others.
    moving: Vec<(u32, Arena)>,
    settled: Vec<(u32, Arena)>,
}

pub fn root_slots() -> MutexGuard<'static, RootSlots> {
    crate::space::state().root_slots.lock().unwrap()
}

fn read(slot: u32) -> u32 {
    // SAFETY: the slot was registered.
    unsafe { range::address(slot).cast::<u32>().read_unaligned() }
}

impl RootSlots {
    /// What the slots hold, each with its arena.
    pub fn objects(&self) -> impl Iterator<Item = (ObjRef, Arena)> {
        let all = self.moving.iter().chain(&self.settled);
        all.filter_map(|&(slot, arena)| Some((ObjRef::from_bits(read(slot))?, arena)))
    }

    pub fn retain(&mut self, is_alive: impl Fn(Arena) -> bool) {
        self.moving.retain(|&(_, arena)| is_alive(arena));
        self.settled.retain(|&(_, arena)| is_alive(arena));
    }

    /// Notes anew which objects may move.
    pub fn sort(&mut self) {
        self.moving.extend(self.settled.extract_if(.., |&mut (slot, _)| heap::may_move(read(slot))));
    }

    /// Visits the slots whose objects may move or, for a full collection, `all`. The world is stopped.
    pub fn visit(&mut self, all: bool, visit: &mut dyn FnMut(&mut u32)) {
        if all {
            self.moving.append(&mut self.settled);
        }
        self.settled.extend(self.moving.extract_if(.., |&mut (slot, _)| {
            let mut bits = read(slot);
            visit(&mut bits);
            if bits != read(slot) {
                // SAFETY: the slot was registered, and no other thread uses it now.
                unsafe { range::address(slot).cast::<u32>().write_unaligned(bits) };
            }
            all || !heap::may_move(bits)
        }));
    }
}
