//! The state behind one isolate's metadata: all of it that lies outside the range.
#![expect(unsafe_code, reason = "the range's header points to it")]

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use heap::{AddressRange, range};

use crate::arena::Arenas;
use crate::root::RootSlots;
use crate::symbol::CountedSymbols;
use crate::trace::Trace;
use crate::{Array, Link, LinkCell, SymbolIndex, Table};

/// What this crate keeps for all classes, in the range. It is the start of the VM's root of all metadata.
#[derive(Default)]
#[repr(C)]
pub struct Globals {
    pub image_symbols: LinkCell<SymbolIndex>,
    /// For the management beans. Array classes do not count.
    pub loaded_classes: AtomicU32,
    pub unloaded_classes: AtomicU32,
}

crate::links!(Globals { image_symbols } writable: true);

/// Owns the metadata part of a range. Drop it while the range is entered, once no other thread is in it.
pub struct MetadataSpace(Box<State>);

#[derive(Default)]
pub(crate) struct State {
    globals: LinkCell<Globals>,
    /// Whether nothing is ever freed, because the metadata is to become an image.
    pub(crate) is_permanent: bool,
    pub(crate) arenas: Arenas,
    /// Those that the image does not have.
    pub(crate) symbols: Table<Array<u8>>,
    pub(crate) counted_symbols: CountedSymbols,
    pub(crate) root_slots: Mutex<RootSlots>,
    pub(crate) table_writers: Mutex<()>,
    pub(crate) trace: Trace,
}

impl MetadataSpace {
    /// Takes over the metadata part of `range`. What lies below `start` belongs to an image.
    pub fn new(range: &AddressRange, start: u32, is_permanent: bool) -> Self {
        let _entered = range.enter();
        let space = Self(Box::new(State { is_permanent, ..State::default() }));
        range::header().metadata_space.store(std::ptr::from_ref(&*space.0).cast_mut().cast(), Relaxed);
        crate::with_room(|room| room.start_after(start));
        space
    }

    /// This comes before the first symbol.
    pub fn set_globals(&self, globals: Link<Globals>) {
        self.0.globals.set(globals);
    }
}

#[inline]
pub fn globals() -> Link<Globals> {
    state().globals.get().expect("the VM has started")
}

/// The state of the current range's metadata.
#[inline]
pub(crate) fn state() -> &'static State {
    // SAFETY: `MetadataSpace::new` stored it before the first link was made, and it lives as long as a thread is in the
    // range.
    unsafe { &*range::header().metadata_space.load(Relaxed).cast() }
}
