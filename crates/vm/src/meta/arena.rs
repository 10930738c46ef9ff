//! Allocates metadata. What belongs to one class loader or hidden class comes from one arena, to be freed together.
#![expect(unsafe_code, reason = "hands out parts of the reserved range")]

use std::sync::Mutex;

use abi::metadata::ARRAY_DATA;
use abi::range::{METADATA_END, METADATA_START};
use heap::range;

use super::{Array, Link, List};

/// Names an arena. Everything in an image is permanent, whichever arena it was made in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Arena(pub(crate) u32);

/// The first offset that no arena has taken.
static NEXT: Mutex<u32> = Mutex::new(METADATA_START);

impl Arena {
    /// For what lives as long as the VM.
    pub const PERMANENT: Self = Self(0);

    /// What all arenas hold together.
    pub fn total_bytes() -> u64 {
        (*NEXT.lock().unwrap() - METADATA_START).into()
    }

    /// Leaves the metadata below `end` to an image.
    pub(crate) fn start_after(end: u32) {
        *NEXT.lock().unwrap() = end;
    }

    /// Returns the offset of `size` zeroed bytes, aligned to 8.
    pub(crate) fn bytes(self, size: usize) -> u32 {
        let mut next = NEXT.lock().unwrap();
        let start = *next;
        let end = start as usize + size.next_multiple_of(8);
        if end > METADATA_END as usize {
            crate::fatal("out of space for classes: the limit is 447 MB of metadata");
        }
        *next = end as u32;
        start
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
