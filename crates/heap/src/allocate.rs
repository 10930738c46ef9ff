//! Allocation: in a thread's buffer, in eden, or straight in the old generation.

use std::cell::Cell;
use std::ops::Range;

use abi::object::{MAX_BUFFER_SIZE, UNMARKED_PREFIX};

use crate::heap::State;
use crate::object::{WORD, bits_of};
use crate::range::{self, HUGE_PAGE};
use crate::space::Space;
use crate::{Heap, KB, ObjRef};

const MAX_BUFFER: usize = MAX_BUFFER_SIZE as usize;
const MIN_BUFFER: usize = 2 * KB;
/// A small eden is cut into at least this many buffers, so that threads do not use it up by holding them.
const MIN_BUFFERS: usize = 64;

/// A thread's allocation buffer, in the units of a reference. The memory from `top` to `end` is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Tlab {
    pub top: u32,
    pub end: u32,
}

/// Tells the objects allocated since [`Heap::suspend_collection`] from the others, until [`Heap::resume`].
#[derive(Clone, Copy, Debug)]
pub struct Watermark {
    old: (u32, u32),
    eden: (u32, u32),
}

impl Watermark {
    #[inline]
    pub fn is_newer(&self, object: ObjRef) -> bool {
        let within = |(start, end)| (start..end).contains(&object.bits());
        within(self.eden) || within(self.old)
    }
}

thread_local! {
    /// Under `collect_always`: whether this thread's last allocation was refused.
    static REFUSED: Cell<bool> = const { Cell::new(false) };
}

impl Heap {
    /// Returns `bytes` of zeroed memory, whose header the caller writes before its next safepoint. `None` asks for a
    /// collection.
    #[inline]
    pub fn allocate(&self, tlab: &mut Tlab, bytes: usize) -> Option<ObjRef> {
        let words = bytes.div_ceil(WORD);
        if words <= (tlab.end - tlab.top) as usize {
            let object = ObjRef::from_bits(tlab.top);
            tlab.top += words as u32;
            return object;
        }
        self.allocate_slowly(tlab, words.checked_mul(WORD)?)
    }

    #[inline(never)]
    fn allocate_slowly(&self, tlab: &mut Tlab, bytes: usize) -> Option<ObjRef> {
        let mut state = self.state();
        let suspended = state.suspensions > 0;
        if self.config.collect_always && !suspended && !REFUSED.replace(!REFUSED.get()) {
            return None;
        }
        let capacity = state.policy.eden_capacity(&state.spaces);
        let free = capacity.saturating_sub(state.spaces.eden.used());
        if bypasses_eden(bytes, capacity) || (suspended && bytes > free) {
            let object = state.allocate_old(bytes)?;
            self.starts.record(object.clone());
            // Compiled code initializes the start of a new object without marking cards.
            crate::dirty_cards(ObjRef::at(object.start).address(), bytes.min(UNMARKED_PREFIX as usize));
            return Some(ObjRef::at(object.start));
        }
        if bytes > free {
            return None;
        }

        // Each suspension drops a buffer, and most allocate little.
        let buffer = if suspended { MIN_BUFFER } else { (capacity / MIN_BUFFERS).clamp(MIN_BUFFER, MAX_BUFFER) };
        // A large object gets memory of its own, so that it does not waste what is left of the buffer.
        let refill = !self.config.collect_always && bytes <= buffer / 4;
        let start = state.spaces.eden.top;
        let end = start + if refill { buffer.next_multiple_of(WORD).min(free) } else { bytes };
        state.spaces.eden.top = end;
        state.allocated += (end - start) as u64;
        if state.spaces.eden.used() > HUGE_PAGE {
            state.spaces.use_huge_pages();
        }
        let touched = state.spaces.eden.touched;
        drop(state);

        range::zero(start, end.min(touched));
        if refill {
            *tlab = Tlab { top: bits_of(start + bytes), end: bits_of(end) };
        }
        Some(ObjRef::at(start))
    }

    /// Until the matching [`resume`](Self::resume), nothing moves, and allocation fails only at the maximum heap.
    /// The caller drops its buffer first. Suspensions nest.
    pub fn suspend_collection(&self) -> Watermark {
        let mut state = self.state();
        state.suspensions += 1;
        let free = |space: &Space| (bits_of(space.top), bits_of(space.end));
        Watermark { old: free(&state.spaces.old), eden: free(&state.spaces.eden) }
    }

    pub fn resume(&self) {
        let mut state = self.state();
        state.suspensions = state.suspensions.checked_sub(1).expect("collection is not suspended");
    }
}

pub(crate) fn bypasses_eden(bytes: usize, eden_capacity: usize) -> bool {
    bytes > eden_capacity / 2
}

impl State {
    /// Whether an object of `bytes` may go straight to the old generation now.
    pub(crate) fn old_has_room(&self, bytes: usize) -> bool {
        let below_limit = self.suspensions > 0 || bytes <= self.policy.old_limit.saturating_sub(self.spaces.old.used());
        below_limit && bytes <= self.policy.max.saturating_sub(self.spaces.used())
    }

    fn allocate_old(&mut self, bytes: usize) -> Option<Range<usize>> {
        self.policy.resolve_max();
        if !self.old_has_room(bytes) {
            return None;
        }
        self.spaces.use_huge_pages();
        self.policy.largest_bypass = self.policy.largest_bypass.max(bytes);
        self.allocated += bytes as u64;
        let start = self.spaces.old.top;
        self.spaces.old.top += bytes;
        Some(start..start + bytes)
    }
}
