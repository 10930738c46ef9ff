//! Allocates metadata. What belongs to one class loader or hidden class comes from one arena, to be freed together.
#![expect(unsafe_code, reason = "hands out parts of the reserved range")]

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

use abi::metadata::ARRAY_DATA;
use abi::range::{METADATA_END, METADATA_START};
use heap::{ObjRef, range};

use crate::room::Room;
use crate::space::state;
use crate::{Array, Class, Link, List, Root, TemporarySymbol};

/// Names an arena. Everything in an image is permanent, whichever arena it was made in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Arena(pub u32);

/// Chunks start small, because a program may have very many loaders of one class each.
const MIN_CHUNK: usize = 512;
const MAX_CHUNK: usize = 32 << 10;
/// Free memory goes back to the system in pieces of at least this size. Smaller ones are soon used again.
const LARGE_GAP: u32 = 16 << 20;

/// The metadata and code that are being freed. Links into them can still be compared, but must be dropped.
pub struct Freed {
    /// Sorted.
    pub ranges: Vec<Range<u32>>,
}

impl Freed {
    pub fn has<T: 'static>(&self, link: Link<T>) -> bool {
        self.has_offset(link.offset())
    }

    pub fn has_offset(&self, offset: u32) -> bool {
        self.ranges.get(self.ranges.partition_point(|range| range.end <= offset)).is_some_and(|it| it.contains(&offset))
    }
}

#[derive(Clone, Copy, Default)]
enum Owner {
    /// Its loader or class is still being made, or it is about to be freed.
    #[default]
    Unborn,
    Object(Link<Root>),
    /// Its class could not be defined.
    Lost,
}

/// An arena that can be freed.
#[derive(Default)]
struct Unloadable {
    owner: Owner,
    chunks: Vec<Range<u32>>,
    /// What is left of the chunk that is being filled.
    rest: Range<u32>,
    classes: u32,
    symbols: Vec<TemporarySymbol>,
}

struct Space {
    room: Room,
    /// Arena `n` is at `n - 1`.
    arenas: Vec<Option<Unloadable>>,
    unused_names: Vec<Arena>,
}

pub(crate) struct Arenas {
    space: Mutex<Space>,
    /// What arenas other than the permanent one have taken.
    unloadable_bytes: AtomicUsize,
}

impl Default for Arenas {
    fn default() -> Self {
        let space =
            Space { room: Room::new(METADATA_START..METADATA_END), arenas: Vec::new(), unused_names: Vec::new() };
        Self { space: Mutex::new(space), unloadable_bytes: AtomicUsize::new(0) }
    }
}

fn space() -> MutexGuard<'static, Space> {
    state().arenas.space.lock().unwrap()
}

pub fn with_room<T>(body: impl FnOnce(&mut Room) -> T) -> T {
    body(&mut space().room)
}

impl Space {
    fn zeroed(&mut self, size: usize) -> u32 {
        let untouched = self.room.untouched();
        let start = u32::try_from(size).ok().and_then(|size| self.room.take(size));
        let start = start.expect("`metaspace::reserve` keeps room for metadata");
        if start < untouched {
            // SAFETY: the memory was freed, so nothing links into it.
            unsafe { range::address(start).write_bytes(0, size) };
        }
        start
    }

    fn add_chunk(&mut self, arena: Arena, size: usize) -> Range<u32> {
        state().arenas.unloadable_bytes.fetch_add(size, Ordering::Relaxed);
        let start = self.zeroed(size);
        self.of(arena).chunks.push(start..start + size as u32);
        start..start + size as u32
    }

    fn of(&mut self, arena: Arena) -> &mut Unloadable {
        self.arenas[arena.0 as usize - 1].as_mut().expect("a live arena")
    }
}

/// The arenas that may be dead, each with the object that it lives as long as, if it has one.
pub fn owners() -> Vec<(Arena, Option<ObjRef>)> {
    let space = space();
    let owners = (1..).map(Arena).zip(&space.arenas).filter_map(|(name, arena)| match arena.as_ref()?.owner {
        Owner::Unborn => None,
        Owner::Object(root) => Some((name, root.get())),
        Owner::Lost => Some((name, None)),
    });
    owners.collect()
}

impl Arena {
    /// For what lives as long as the VM.
    pub const PERMANENT: Self = Self(0);

    pub fn unloadable_bytes() -> usize {
        state().arenas.unloadable_bytes.load(Ordering::Relaxed)
    }

    pub fn release_large_gaps() {
        // SAFETY: nothing links into a gap, and the lock keeps it one.
        let release = |gap: Range<u32>| unsafe { range::discard(gap.start as usize, gap.end as usize) };
        space().room.gaps_of_at_least(LARGE_GAP).for_each(release);
    }

    /// An arena that lives until it is given an owner, and then as long as that. In a build, the permanent one.
    pub fn unloadable() -> Self {
        if state().is_permanent {
            return Self::PERMANENT;
        }
        let mut space = space();
        let name = space.unused_names.pop().unwrap_or_else(|| {
            space.arenas.push(None);
            Self(space.arenas.len() as u32)
        });
        space.arenas[name.0 as usize - 1] = Some(Unloadable::default());
        name
    }

    /// Takes a dead arena out of [`owners`], until it is freed.
    pub fn disown(self) {
        space().of(self).owner = Owner::Unborn;
    }

    /// A new arena that lives as long as `owner`, and a root that holds it.
    pub fn owned_by(owner: ObjRef) -> (Self, Link<Root>) {
        let arena = Self::unloadable();
        let root = arena.root(owner);
        arena.set_owner(Some(root));
        (arena, root)
    }

    /// Keeps `object` alive for as long as this arena lives.
    pub fn root(self, object: ObjRef) -> Link<Root> {
        let root = self.add(Root::default());
        root.set(self, object);
        root
    }

    /// Keeps `class` loaded for as long as this arena lives.
    pub fn retain(self, class: Link<Class>) {
        if class.arena != self && class.arena != Self::PERMANENT {
            self.root(class.mirror_root().get().expect("a published class has a mirror"));
        }
    }

    /// With no owner, the next full collection frees the arena.
    pub fn set_owner(self, owner: Option<Link<Root>>) {
        if self != Self::PERMANENT {
            space().of(self).owner = owner.map_or(Owner::Lost, Owner::Object);
        }
    }

    /// Notes a class that was defined in the arena, for the management beans.
    pub fn count_class(self) {
        crate::globals().loaded_classes.fetch_add(1, Ordering::Relaxed);
        if self != Self::PERMANENT {
            space().of(self).classes += 1;
        }
    }

    /// The object that the arena lives as long as.
    pub fn owner(self) -> Option<ObjRef> {
        if let Owner::Object(root) = space().of(self).owner { root.get() } else { None }
    }

    pub(crate) fn hold(self, symbol: TemporarySymbol) {
        space().of(self).symbols.push(symbol);
    }

    pub fn chunks(self) -> Vec<Range<u32>> {
        space().of(self).chunks.clone()
    }

    /// # Safety
    /// No link into the arena is used again.
    pub unsafe fn free(self) {
        let mut space = space();
        let Unloadable { chunks, classes, .. } = space.arenas[self.0 as usize - 1].take().expect("a live arena");
        crate::globals().unloaded_classes.fetch_add(classes, Ordering::Relaxed);
        for chunk in chunks {
            state().arenas.unloadable_bytes.fetch_sub(chunk.len(), Ordering::Relaxed);
            space.room.give_back(chunk);
        }
        space.unused_names.push(self);
    }

    /// Returns the offset of `size` zeroed bytes, aligned to 8.
    pub fn bytes(self, size: usize) -> u32 {
        let (size, mut space) = (size.next_multiple_of(8), space());
        if self == Self::PERMANENT {
            return space.zeroed(size);
        }
        let arena = space.of(self);
        if arena.rest.len() < size {
            let usual = MIN_CHUNK << arena.chunks.len().min((MAX_CHUNK / MIN_CHUNK).ilog2() as usize);
            if size >= usual {
                return space.add_chunk(self, size).start;
            }
            space.of(self).rest = space.add_chunk(self, usual);
        }
        let rest = &mut space.of(self).rest;
        rest.start += size as u32;
        rest.start - size as u32
    }

    /// Allocates `size` bytes that start with a `T`, which may link to itself.
    pub fn cyclic<T: 'static>(self, size: usize, make: impl FnOnce(Link<T>) -> T) -> Link<T> {
        debug_assert!(size >= size_of::<T>() && align_of::<T>() <= 8);
        let offset = self.bytes(size);
        // SAFETY: the bytes are fresh and aligned. `make` only stores the link, and the value is in place on return.
        unsafe {
            let link = Link::from_offset(offset).unwrap();
            range::address(offset).cast::<T>().write(make(link));
            link
        }
    }

    #[expect(clippy::should_implement_trait, reason = "adds to the arena; no arithmetic")]
    pub fn add<T: 'static>(self, value: T) -> Link<T> {
        self.cyclic(size_of::<T>(), |_| value)
    }

    pub(crate) fn array<T: 'static>(self, extra: u32, elements: impl ExactSizeIterator<Item = T>) -> Link<Array<T>> {
        let length = elements.len();
        let size = ARRAY_DATA as usize + length * size_of::<T>();
        let link = self.cyclic(size, |_| Array { length: length as u32, extra, elements: [] });
        let first = range::address(link.offset() + ARRAY_DATA).cast::<T>();
        for (index, element) in elements.take(length).enumerate() {
            // SAFETY: the allocation has room for `length` elements.
            unsafe { first.add(index).write(element) };
        }
        link
    }

    pub fn list<T: 'static>(self, elements: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> List<T> {
        let elements = elements.into_iter();
        List((elements.len() > 0).then(|| self.array(0, elements)))
    }

    pub fn copy<T: Copy + 'static>(self, elements: &[T]) -> List<T> {
        self.list(elements.iter().copied())
    }
}
