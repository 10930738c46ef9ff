//! The frames of a continuation while they are in the heap, and the gap that they leave in a stack.
//!
//! Frames hold no address of the stack, so freezing them is a copy into a `long[]`. Their references go into an
//! `Object[]`, and the collector needs to know nothing of this. A deep stack is cut into a chain of such *segments*.
//!
//! Only the newest segment is thawed at once. It goes where it would be if all were, and so leaves a gap:
//!
//! ```text
//! | the frame of `enterSpecial`           |
//! | return address                        |
//! | room for the older segments           |
//! | the next segment, and the room's size |  the gap's sp
//! | the return barrier's address          |
//! | thawed frames                         |
//! ```
//!
//! A return into the gap fills in the next segment, and so does a stack walk that reaches it. Only the collector and
//! the next freeze pass over a gap. So a yield copies the frames that have run since the last one, and few others.
//!
//! A thread often yields where it did before. So the newest segment keeps its layout while it is thawed, and the next
//! freeze uses that in place of a stack walk if the return addresses are the same. This assumes that a return address
//! decides a frame's size, references and owners: the frame is compiled and not marked, and no code was freed since.
#![expect(unsafe_code, reason = "copies frames")]

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use abi::barrier::Load;
use abi::frame::{SLOT_SIZE, return_slot_into, sp_above};
use abi::object::{REF_SIZE, array_base};
use heap::{ObjRef, ReferenceSlot, ReferenceSlots, range};

use crate::meta::Root;
use crate::{Component, Link, code, isolate, world};

const WORD: usize = SLOT_SIZE as usize;

/// The elements of a segment's `Object[]`. After the references come the objects that keep its classes and code alive.
pub(crate) const WORDS: usize = 0;
const OLDER: usize = 1;
const REFERENCES: usize = 2;

/// The sizes of a segment's parts, in words. Its `long[]` has these sizes, the frames, the start of the gap, the
/// entries of the lock stack, one bit for each half of a word of those three that is a reference, the links to the
/// owners, and the index of each frame's return address.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Sizes {
    /// They start with the return address into the newest, or below that, and end before the oldest one's.
    pub(crate) frames: usize,
    pub(crate) locks: usize,
    pub(crate) owners: usize,
    /// Zero if the layout cannot be used again.
    pub(crate) returns: usize,
}

#[repr(C)]
struct Header {
    sizes: Sizes,
    /// The words of the frames of all older segments.
    older: usize,
    /// That of [`code::epoch`] when the layout was written.
    epoch: usize,
}

const HEADER_WORDS: usize = size_of::<Header>() / WORD;
const GAP_WORDS: usize = 2;

impl Sizes {
    fn first_lock(self) -> usize {
        self.frames + GAP_WORDS
    }

    fn body(self) -> usize {
        self.first_lock() + self.locks
    }

    fn bitmap(self) -> usize {
        (2 * self.body()).div_ceil(64)
    }

    /// The lengths of the two arrays, where the frames have so many references.
    pub(crate) fn lengths(self, references: usize) -> [usize; 2] {
        let words = HEADER_WORDS + self.body() + self.bitmap() + self.owners + self.returns;
        [words, REFERENCES + references + self.locks + self.owners]
    }
}

/// A segment's `long[]`, in the order of [`Sizes`].
struct Parts {
    header: &'static mut Header,
    body: &'static mut [u64],
    bitmap: &'static mut [u64],
    owners: &'static mut [u64],
    returns: &'static mut [u64],
}

#[inline]
fn set_bits(bitmap: &[u64]) -> impl Iterator<Item = usize> {
    let (mut index, mut rest) = (0, bitmap[0]);
    std::iter::from_fn(move || {
        while rest == 0 {
            index += 1;
            rest = *bitmap.get(index)?;
        }
        let bit = rest.trailing_zeros() as usize;
        rest &= rest - 1;
        Some(64 * index + bit)
    })
}

fn halves(words: &mut [u64]) -> &mut [u32] {
    // SAFETY: the same bytes, with a weaker alignment.
    unsafe { std::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), 2 * words.len()) }
}

/// A segment, by its `Object[]`. It is stale after the next safepoint, and so is all that it returns.
#[derive(Clone, Copy)]
pub(crate) struct Segment(ObjRef);

impl Segment {
    /// # Safety
    /// The array has the `long[]` at [`WORDS`], both are long enough for their [`Sizes`], and nobody else uses them.
    pub(crate) unsafe fn new(references: ObjRef) -> Self {
        Self(references)
    }

    fn element(self, index: usize) -> *mut u8 {
        self.0.address().wrapping_add(array_base(REF_SIZE.ilog2()) as usize + REF_SIZE as usize * index)
    }

    fn link(self, index: usize) -> Option<ObjRef> {
        // SAFETY: every segment has these elements.
        unsafe { ReferenceSlot::at(self.element(index)) }.load(Load::Strong)
    }

    fn slots_from(self, first: usize) -> ReferenceSlots<'static> {
        // SAFETY: these are the array's elements.
        unsafe { ReferenceSlots::at(self.element(first), self.0.array_length() as usize - first) }
    }

    fn header(self) -> *mut Header {
        let array = self.link(WORDS).expect("a segment has its words");
        array.address().wrapping_add(array_base(SLOT_SIZE.ilog2()) as usize).cast()
    }

    #[inline(always)]
    fn parts(self) -> Parts {
        let start = self.header();
        // SAFETY: the array is long enough for its sizes, and nobody else uses it.
        let (header, mut next) = unsafe { (&mut *start, start.add(1).cast::<u64>()) };
        let mut take = |length| {
            let first = next;
            next = next.wrapping_add(length);
            // SAFETY: the same.
            unsafe { std::slice::from_raw_parts_mut(first, length) }
        };
        let sizes = header.sizes;
        let (body, bitmap) = (take(sizes.body()), take(sizes.bitmap()));
        Parts { header, body, bitmap, owners: take(sizes.owners), returns: take(sizes.returns) }
    }

    /// This segment and the older ones.
    pub(crate) fn chain(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |segment| segment.link(OLDER).map(Self))
    }

    /// The addresses of the frames in the heap.
    pub(crate) fn frames(self) -> Range<usize> {
        let Parts { header, body, .. } = self.parts();
        let start = body.as_mut_ptr().expose_provenance();
        start..start + WORD * header.sizes.frames
    }

    /// Writes the layout. The frames' references and return addresses are at these offsets in bytes.
    pub(crate) fn describe(
        self,
        sizes: Sizes,
        references: impl Iterator<Item = usize>,
        owners: &[Link<Root>],
        returns: impl Iterator<Item = usize>,
    ) {
        // SAFETY: every segment has a header.
        unsafe { self.header().write(Header { sizes, older: 0, epoch: code::epoch() }) };
        let parts = self.parts();
        parts.owners.iter_mut().zip(owners).for_each(|(word, owner)| *word = owner.offset().into());
        parts.returns.iter_mut().zip(returns).for_each(|(word, offset)| *word = (offset / WORD) as u64);
        parts.bitmap.fill(0);
        let mut set = |half: usize| parts.bitmap[half / 64] |= 1 << (half % 64);
        references.for_each(|offset| set(offset / 4));
        (sizes.first_lock()..sizes.body()).for_each(|word| set(2 * word));
    }

    /// If its layout fits the frames from `start` on and so many locks: the address where those frames end.
    ///
    /// # Safety
    /// `start` is the native frame of a yield, on this thread's stack.
    #[inline]
    pub(crate) unsafe fn fit(self, start: usize, locks: usize) -> Option<usize> {
        let Parts { header, body, returns, .. } = self.parts();
        let stack = std::ptr::with_exposed_provenance::<u64>(start);
        // SAFETY: each return address that is the same shows that the next is where it was.
        let is_same = |&index: &u64| unsafe { stack.add(index as usize).read() } == body[index as usize];
        let is_valid = !returns.is_empty() && header.epoch == code::epoch() && header.sizes.locks == locks;
        (is_valid && returns.iter().all(is_same)).then(|| start + WORD * header.sizes.frames)
    }

    pub(crate) fn forget_layout(self) {
        self.parts().header.sizes.returns = 0;
    }

    /// Copies the frames and the locks into it. The `older` segment and those behind it have `older_words` of frames.
    ///
    /// # Safety
    /// The frames lie from `start` on, as they were described.
    #[inline]
    pub(crate) unsafe fn freeze(self, start: usize, locks: &[u64], older: Option<Self>, older_words: usize) {
        let Parts { header, body, bitmap, owners, .. } = self.parts();
        header.older = older_words;
        // SAFETY: by the contract.
        unsafe { body.as_mut_ptr().copy_from(std::ptr::with_exposed_provenance(start), header.sizes.frames) };
        body[header.sizes.first_lock()..].iter_mut().zip(locks).for_each(|(word, &entry)| *word = entry);
        let halves = halves(body);
        let references = set_bits(bitmap).map(|half| ObjRef::from_bits(halves[half]));
        // SAFETY: `describe` wrote these links, and the frames keep their targets.
        let owners = owners.iter().map(|&owner| unsafe { Link::<Root>::from_offset(owner as u32) }?.get());
        self.slots_from(OLDER).fill_from([older.map(|it| it.0)].into_iter().chain(references).chain(owners));
    }

    /// Copies the frames of this segment and of the older ones once more, as far as a stack walk has thawed them.
    ///
    /// # Safety
    /// The gap for this segment was at `start`, and no frame has run since.
    pub(crate) unsafe fn freeze_again(self, mut start: usize) {
        for segment in self.chain() {
            // SAFETY: by the contract.
            if unsafe { Gap::at(start) }.is_some() {
                return;
            }
            let &mut Header { sizes, older, .. } = segment.parts().header;
            // SAFETY: the same.
            unsafe { segment.freeze(start, &[], segment.link(OLDER).map(Self), older) };
            start += WORD * sizes.frames;
        }
    }

    /// Puts the references back among the words. Returns the words that belong on the stack, and the locks.
    #[inline]
    pub(crate) fn restore(self) -> (&'static [u64], &'static [u64]) {
        let Parts { header, body, bitmap, .. } = self.parts();
        let (sizes, places) = (header.sizes, halves(body));
        for (half, object) in set_bits(bitmap).zip(self.slots_from(REFERENCES).iter()) {
            places[half] = object.map_or(0, ObjRef::bits);
        }
        let (stack, locks) = body.split_at_mut(sizes.first_lock());
        let Some(older) = self.link(OLDER) else { return (&stack[..sizes.frames], locks) };
        stack[sizes.frames] = range::address(world().stubs.return_barrier()).addr() as u64;
        stack[sizes.frames + 1] = (header.older as u64) << 32 | u64::from(older.bits());
        (stack, locks)
    }

    /// The entries of the lock stack. It changes nothing, so any thread may ask.
    pub(crate) fn locks(self) -> Vec<u64> {
        let Parts { header: &mut Header { sizes, .. }, body, bitmap, .. } = self.parts();
        // The locks have the last bits.
        let objects = self.slots_from(REFERENCES + set_bits(bitmap).count() - sizes.locks).iter();
        let entries = body[sizes.first_lock()..].iter().zip(objects);
        entries.map(|(entry, object)| entry >> 32 << 32 | u64::from(object.map_or(0, ObjRef::bits))).collect()
    }

    /// Lets go of all objects, so that the arrays can wait for the next freeze.
    pub(crate) fn clear(self) {
        self.slots_from(OLDER).clear();
    }
}

/// The room in a stack for the segments that are not thawed yet.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    sp: usize,
}

/// Held by a stack walk while it fills a gap.
#[derive(Default)]
struct Walkers(Mutex<()>);

impl Component for Walkers {}

impl Gap {
    /// The gap that the return address at `slot` leads into.
    ///
    /// # Safety
    /// The slot is in the stack of this thread, or of one that is stopped.
    #[inline]
    pub(crate) unsafe fn at(slot: usize) -> Option<Self> {
        let gap = Self { sp: sp_above(slot) };
        (gap.return_slot().load(Acquire) == range::address(world().stubs.return_barrier()).addr()).then_some(gap)
    }

    fn return_slot(self) -> &'static AtomicUsize {
        // SAFETY: it is a word of the stack.
        unsafe { AtomicUsize::from_ptr(std::ptr::with_exposed_provenance_mut(return_slot_into(self.sp))) }
    }

    /// The reference to the next segment, and the words of all of them.
    fn header(self) -> &'static mut [u32; 2] {
        // SAFETY: a gap starts with these.
        unsafe { &mut *std::ptr::with_exposed_provenance_mut(self.sp) }
    }

    pub(crate) fn root(self) -> &'static mut u32 {
        &mut self.header()[0]
    }

    pub(crate) fn segment(self) -> Segment {
        Segment(ObjRef::from_bits(*self.root()).expect("a gap has a segment"))
    }

    /// The addresses that its segments will take. The return address into the frame of `enterSpecial` follows.
    pub(crate) fn room(self) -> Range<usize> {
        let start = return_slot_into(self.sp);
        start..start + WORD * self.header()[1] as usize
    }

    /// Thaws the next segment.
    fn fill(self) {
        let (words, _) = self.segment().restore();
        let (&return_address, frames) = words.split_first().expect("a segment has frames");
        // SAFETY: the gap has room for them.
        unsafe { std::ptr::with_exposed_provenance_mut::<u64>(self.sp).copy_from(frames.as_ptr(), frames.len()) };
        self.return_slot().store(return_address as usize, Release);
    }

    /// The same for a stack walk, of which several may look at one stopped thread.
    #[cold]
    pub(super) fn fill_for_walk(self) {
        let _only = isolate().state::<Walkers>().0.lock().unwrap();
        // SAFETY: the slot is the one that this gap was found at.
        unsafe { Self::at(return_slot_into(self.sp)) }.inspect(|gap| gap.fill());
    }
}

/// `RuntimeCall::ThawSegment`.
///
/// # Safety
/// The thread has just returned into the gap at `sp`, and runs below its return address.
pub(crate) unsafe extern "C" fn thaw_segment(sp: usize) {
    Gap { sp }.fill();
}
