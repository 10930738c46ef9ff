//! Allocation: in a thread's buffer, in eden, or straight in the old generation.

use std::cell::Cell;
use std::ops::Range;

use abi::barrier::INITIALIZING_PREFIX;
use abi::object::MAX_BUFFER_SIZE;

use super::State;
use crate::object::{WORD, bits_of};
use crate::range::{self, HUGE_PAGE};
use crate::{Heap, KB, ObjRef, Tlab};

const MAX_BUFFER: usize = MAX_BUFFER_SIZE as usize;
const MIN_BUFFER: usize = 2 * KB;
/// A small eden is cut into at least this many buffers, so that threads do not use it up by holding them.
const MIN_BUFFERS: usize = 64;

/// Tells the objects allocated since [`suspend_collection`](crate::Collector::suspend_collection) from the others,
/// until collection resumes.
#[derive(Clone, Copy, Debug)]
pub struct Watermark {
    pub(super) old: (u32, u32),
    pub(super) eden: (u32, u32),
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
    #[inline(never)]
    pub(super) fn allocate_slowly(&self, tlab: &mut Tlab, bytes: usize) -> Option<ObjRef> {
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
            // Initializing stores mark no card.
            super::cards::dirty(object.start..object.start + bytes.min(INITIALIZING_PREFIX as usize));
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
