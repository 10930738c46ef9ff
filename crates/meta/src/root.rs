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
        slots.young.retain(|&(other, _)| other != slot);
        slots.old.retain(|&(other, _)| other != slot);
        self.0.store(0, Ordering::Release);
    }

    /// Tells the collector that the `u32` at offset `slot` of the range, aligned or not, holds `object`.
    pub fn register(arena: Arena, slot: u32, object: ObjRef) {
        if !heap::is_immortal(object.bits()) {
            root_slots().young.push((slot, arena));
        }
    }

    pub(crate) fn raw(&self) -> &AtomicU32 {
        &self.0
    }
}

/// The registered slots, with the arenas that keep them alive.
#[derive(Default)]
pub struct RootSlots {
    /// Slots that may point into the young generation.
    young: Vec<(u32, Arena)>,
    old: Vec<(u32, Arena)>,
}

pub fn root_slots() -> MutexGuard<'static, RootSlots> {
    crate::space::state().root_slots.lock().unwrap()
}

impl RootSlots {
    /// What the slots hold, each with its arena.
    pub fn objects(&self) -> impl Iterator<Item = (ObjRef, Arena)> {
        self.young.iter().chain(&self.old).filter_map(|&(slot, arena)| {
            // SAFETY: the slot was registered.
            Some((ObjRef::from_bits(unsafe { range::address(slot).cast::<u32>().read_unaligned() })?, arena))
        })
    }

    pub fn retain(&mut self, is_alive: impl Fn(Arena) -> bool) {
        self.young.retain(|&(_, arena)| is_alive(arena));
        self.old.retain(|&(_, arena)| is_alive(arena));
    }

    /// Visits every slot, or only those that may point to young objects. The world is stopped.
    pub fn visit(&mut self, all: bool, visit: &mut dyn FnMut(&mut u32)) {
        let mut update = |slot: u32| {
            let address = range::address(slot).cast::<u32>();
            // SAFETY: the slot was registered, and no other thread runs.
            unsafe {
                let mut bits = address.read_unaligned();
                visit(&mut bits);
                address.write_unaligned(bits);
                bits
            }
        };
        if all {
            self.young.append(&mut self.old);
        }
        let Self { young, old } = self;
        young.retain(|&(slot, arena)| {
            let is_young = heap::is_young(update(slot));
            if !is_young {
                old.push((slot, arena));
            }
            is_young
        });
    }
}
