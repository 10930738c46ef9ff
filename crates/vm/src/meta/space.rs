//! The state behind one isolate's metadata: all of it that lies outside the range.
#![expect(unsafe_code, reason = "the range's header points to it")]

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use heap::{AddressRange, range};

use super::arena::Arenas;
use super::root::RootSlots;
use super::symbol::CountedSymbols;
use super::trace::Trace;
use super::{Link, LinkCell, World};

/// Owns the metadata part of a range. Drop it while the range is entered, once no other thread is in it.
pub struct MetadataSpace(Box<State>);

#[derive(Default)]
pub(super) struct State {
    pub(super) world: LinkCell<World>,
    /// Whether nothing is ever freed, because the metadata is to become an image.
    pub(super) is_permanent: bool,
    pub(super) arenas: Arenas,
    pub(super) counted_symbols: CountedSymbols,
    pub(super) root_slots: Mutex<RootSlots>,
    pub(super) table_writers: Mutex<()>,
    pub(super) trace: Trace,
}

impl MetadataSpace {
    /// Makes an empty [`World`] in `range`, which has no metadata yet.
    pub fn create(range: &AddressRange, is_permanent: bool) -> Self {
        let _entered = range.enter();
        let space = Self::publish(State { is_permanent, ..State::default() });
        space.0.world.set(super::Arena::PERMANENT.add(World::default()));
        space
    }

    /// Takes up the metadata of an image, which is mapped into `range` below `end`.
    pub fn of_image(range: &AddressRange, is_permanent: bool, world: Link<World>, end: u32) -> Self {
        let _entered = range.enter();
        let space = Self::publish(State { is_permanent, world: LinkCell::new(Some(world)), ..State::default() });
        super::with_room(|room| room.start_after(end));
        space
    }

    fn publish(state: State) -> Self {
        let space = Self(Box::new(state));
        range::header().metadata_space.store(std::ptr::from_ref(&*space.0).cast_mut().cast(), Relaxed);
        space
    }
}

/// The state of the current range's metadata.
#[inline]
pub(super) fn state() -> &'static State {
    // SAFETY: `publish` stored it before the first link was made, and it lives as long as a thread is in the range.
    unsafe { &*range::header().metadata_space.load(Relaxed).cast() }
}
