//! Allocates metadata. What belongs to one class loader or hidden class comes from one arena, to be freed together.
#![expect(unsafe_code, reason = "hands out parts of the reserved range")]

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};

use abi::metadata::ARRAY_DATA;
use abi::range::{METADATA_END, METADATA_START};
use heap::{ObjRef, range};

use super::{Array, Link, List, Root, TemporarySymbol};

/// Names an arena. Everything in an image is permanent, whichever arena it was made in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Arena(pub(crate) u32);

/// Chunks are powers of two. They start small, because a program may have very many loaders of one class each.
const MIN_CHUNK: usize = 512;
const MAX_CHUNK: usize = 32 << 10;

#[derive(Clone, Copy, Default)]
enum Owner {
    /// Its loader or class is still being made.
    #[default]
    Unborn,
    Object(&'static Root),
    /// Its class could not be defined.
    Lost,
}

/// An arena that can be freed.
#[derive(Default)]
struct Unloadable {
    owner: Owner,
    chunks: Vec<Range<u32>>,
    /// What is left of the last chunk.
    room: Range<u32>,
    classes: u32,
    symbols: Vec<TemporarySymbol>,
}

struct Space {
    /// The first offset that no arena has taken.
    next: u32,
    /// Arena `n` is at `n - 1`.
    arenas: Vec<Option<Unloadable>>,
    unused_names: Vec<Arena>,
    /// The starts of freed chunks, by the logarithm of their size.
    free_chunks: [Vec<u32>; u32::BITS as usize],
    unloadable_bytes: usize,
}

fn space() -> MutexGuard<'static, Space> {
    static SPACE: Mutex<Space> = Mutex::new(Space {
        next: METADATA_START,
        arenas: Vec::new(),
        unused_names: Vec::new(),
        free_chunks: [const { Vec::new() }; _],
        unloadable_bytes: 0,
    });
    SPACE.lock().unwrap()
}

impl Space {
    fn fresh(&mut self, size: usize) -> u32 {
        let end = self.next as usize + size;
        if end > METADATA_END as usize {
            crate::fatal("out of space for classes: the limit is 447 MB of metadata");
        }
        std::mem::replace(&mut self.next, end as u32)
    }

    fn chunk(&mut self, size: usize) -> Range<u32> {
        self.unloadable_bytes += size;
        let reused = self.free_chunks[size.ilog2() as usize].pop();
        // SAFETY: the chunk was freed, so nothing links into it.
        reused.inspect(|&start| unsafe { range::address(start).write_bytes(0, size) });
        let start = reused.unwrap_or_else(|| self.fresh(size));
        start..start + size as u32
    }

    fn of(&mut self, arena: Arena) -> &mut Unloadable {
        self.arenas[arena.0 as usize - 1].as_mut().expect("a live arena")
    }
}

/// The bytes that arenas other than the permanent one have taken.
pub(crate) fn unloadable_bytes() -> usize {
    space().unloadable_bytes
}

/// The arenas that may be dead, each with the object that it lives as long as, if it has one.
pub(crate) fn owners() -> Vec<(Arena, Option<ObjRef>)> {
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

    /// What all arenas have taken together. Freed chunks wait to be used again, and still count.
    pub fn total_bytes() -> u64 {
        (space().next - METADATA_START).into()
    }

    /// An arena that lives until it is given an owner, and then as long as that. In a build, the permanent one.
    pub(crate) fn unloadable() -> Self {
        if crate::vm().config.building {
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

    /// With no owner, the next full collection frees the arena.
    pub(crate) fn set_owner(self, owner: Option<&'static Root>) {
        if self != Self::PERMANENT {
            space().of(self).owner = owner.map_or(Owner::Lost, Owner::Object);
        }
    }

    /// Notes a class that was defined in the arena, for the management beans.
    pub(crate) fn count_class(self) {
        crate::world().loaded_classes.fetch_add(1, Ordering::Relaxed);
        if self != Self::PERMANENT {
            space().of(self).classes += 1;
        }
    }

    /// The object that the arena lives as long as.
    pub(crate) fn owner(self) -> Option<ObjRef> {
        if let Owner::Object(root) = space().of(self).owner { root.get() } else { None }
    }

    pub(super) fn hold(self, symbol: TemporarySymbol) {
        space().of(self).symbols.push(symbol);
    }

    pub(crate) fn chunks(self) -> Vec<Range<u32>> {
        space().of(self).chunks.clone()
    }

    pub(crate) fn free(self) {
        let mut space = space();
        let Unloadable { chunks, classes, .. } = space.arenas[self.0 as usize - 1].take().expect("a live arena");
        crate::world().unloaded_classes.fetch_add(classes, Ordering::Relaxed);
        for chunk in chunks {
            space.unloadable_bytes -= chunk.len();
            space.free_chunks[chunk.len().ilog2() as usize].push(chunk.start);
        }
        space.unused_names.push(self);
    }

    /// Leaves the metadata below `end` to an image.
    pub(crate) fn start_after(end: u32) {
        space().next = end;
    }

    /// Returns the offset of `size` zeroed bytes, aligned to 8.
    pub(crate) fn bytes(self, size: usize) -> u32 {
        let (size, mut space) = (size.next_multiple_of(8), space());
        if self == Self::PERMANENT {
            return space.fresh(size);
        }
        let arena = space.of(self);
        if arena.room.len() < size {
            let usual = arena.chunks.last().map_or(MIN_CHUNK, |last| (2 * last.len()).min(MAX_CHUNK));
            let chunk = space.chunk(usual.max(size.next_power_of_two()));
            space.of(self).chunks.push(chunk.clone());
            space.of(self).room = chunk;
        }
        let room = &mut space.of(self).room;
        room.start += size as u32;
        room.start - size as u32
    }

    /// Allocates `size` bytes that start with a `T`, which may link to itself.
    pub(crate) fn cyclic<T: 'static>(self, size: usize, make: impl FnOnce(Link<T>) -> T) -> Link<T> {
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

    pub(super) fn array<T: 'static>(self, extra: u32, elements: impl ExactSizeIterator<Item = T>) -> Link<Array<T>> {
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
