//! References from metadata to objects.
#![expect(unsafe_code, reason = "the collector rewrites slots that it knows by their offsets")]

use std::sync::MutexGuard;
use std::sync::atomic::{AtomicU32, Ordering};

use heap::{ObjRef, Watchlist, range};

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
        slots.all.retain(|&(other, _)| other != slot);
        slots.moving.retain(|(other, _)| other != slot);
        self.0.store(0, Ordering::Release);
    }

    /// Tells the collector that the `u32` at offset `slot` of the range, aligned or not, holds `object`.
    pub fn register(arena: Arena, slot: u32, object: ObjRef) {
        if !heap::is_immortal(object.bits()) {
            let mut slots = root_slots();
            slots.all.push((slot, arena));
            slots.moving.push((slot, arena));
        }
    }

    pub(crate) fn raw(&self) -> &AtomicU32 {
        &self.0
    }
}

/// The registered slots, with the arenas that keep them alive.
#[derive(Default)]
pub struct RootSlots {
    all: Vec<(u32, Arena)>,
    moving: Watchlist<(u32, Arena)>,
}

pub fn root_slots() -> MutexGuard<'static, RootSlots> {
    crate::space::state().root_slots.lock().unwrap()
}

fn read(slot: u32) -> u32 {
    // SAFETY: the slot was registered.
    unsafe { range::address(slot).cast::<u32>().read_unaligned() }
}

/// Returns what the slot held, and what it holds now. The world is stopped.
fn update(slot: u32, visit: &mut dyn FnMut(&mut u32)) -> [u32; 2] {
    let (before, mut bits) = (read(slot), read(slot));
    visit(&mut bits);
    if bits != before {
        // SAFETY: the slot was registered, and no other thread uses it now. An image's code has no such slot.
        unsafe {
            match slot < abi::range::CODE_START {
                true => range::address(slot).cast::<u32>().write_unaligned(bits),
                false => heap::code::write_symbol(slot, bits),
            }
        }
    }
    [before, bits]
}

impl RootSlots {
    /// What the slots hold, each with its arena.
    pub fn objects(&self) -> impl Iterator<Item = (ObjRef, Arena)> {
        self.all.iter().filter_map(|&(slot, arena)| Some((ObjRef::from_bits(read(slot))?, arena)))
    }

    pub fn retain(&mut self, is_alive: impl Fn(Arena) -> bool) {
        self.all.retain(|&(_, arena)| is_alive(arena));
        self.moving.retain(|(_, arena)| is_alive(arena));
    }

    /// Notes anew which objects may move.
    pub fn watch(&mut self) {
        self.moving = Watchlist::of(self.all.iter().map(|&entry| (entry, read(entry.0))));
    }

    /// The world is stopped for these two.
    pub fn visit_moving(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        self.moving.visit(|(slot, _)| update(slot, visit));
    }

    pub fn visit_all(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        self.all.iter().for_each(|&(slot, _)| _ = update(slot, visit));
    }
}
