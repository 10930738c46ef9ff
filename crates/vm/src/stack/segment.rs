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
#![expect(unsafe_code, reason = "copies frames")]

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use abi::barrier::Load;
use abi::frame::{SLOT_SIZE, return_slot_into, sp_above};
use abi::object::{REF_SIZE, array_base};
use heap::{ObjRef, ReferenceSlot, ReferenceSlots, range};

use crate::{Component, isolate, world};

const WORD: usize = SLOT_SIZE as usize;

/// The elements of a segment's `Object[]`. After the references come the objects that keep its classes and code alive.
pub(crate) const WORDS: usize = 0;
const OLDER: usize = 1;
const REFERENCES: usize = 2;

/// The sizes of a segment's parts, in words. Its `long[]` has these sizes, the frames, the start of the gap, the
/// entries of the lock stack, and then one bit for each half of a word of those three that is a reference.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    /// They start with the return address into the newest, or below that, and end before the oldest one's.
    pub(crate) frames: usize,
    pub(crate) locks: usize,
    /// The frames of all older segments.
    pub(crate) older: usize,
}

const HEADER_WORDS: usize = 3;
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

    /// The lengths of the two arrays, where the frames have so many references and owners.
    pub(crate) fn lengths(self, references: usize) -> [usize; 2] {
        [HEADER_WORDS + self.body() + self.bitmap(), REFERENCES + references + self.locks]
    }
}

fn set_bits(bitmap: &[u64]) -> impl Iterator<Item = usize> {
    bitmap.iter().enumerate().flat_map(|(index, &word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| 64 * index + rest.trailing_zeros() as usize)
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

    fn words(self) -> &'static mut [u64] {
        let array = self.link(WORDS).expect("a segment has its words");
        let data = array.address().wrapping_add(array_base(SLOT_SIZE.ilog2()) as usize);
        // SAFETY: these are the array's elements, and nobody else uses them.
        unsafe { std::slice::from_raw_parts_mut(data.cast(), array.array_length() as usize) }
    }

    /// The sizes, the words that they describe, and the bitmap.
    fn parts(self) -> (Sizes, &'static mut [u64], &'static mut [u64]) {
        let (&mut [frames, locks, older], rest) = self.words().split_first_chunk_mut().expect("the header");
        let sizes = Sizes { frames: frames as usize, locks: locks as usize, older: older as usize };
        let (body, rest) = rest.split_at_mut(sizes.body());
        (sizes, body, &mut rest[..sizes.bitmap()])
    }

    /// This segment and the older ones.
    pub(crate) fn chain(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |segment| segment.link(OLDER).map(Self))
    }

    /// The addresses of the frames in the heap.
    pub(crate) fn frames(self) -> Range<usize> {
        let (sizes, body, _) = self.parts();
        let start = body.as_mut_ptr().expose_provenance();
        start..start + WORD * sizes.frames
    }

    /// Writes all but the frames, whose references are at these offsets in bytes.
    pub(crate) fn describe(
        self,
        sizes: Sizes,
        offsets: impl ExactSizeIterator<Item = usize>,
        locks: &[u64],
        older: Option<Self>,
        owners: impl Iterator<Item = Option<ObjRef>>,
    ) {
        self.words()[..HEADER_WORDS].copy_from_slice(&[sizes.frames, sizes.locks, sizes.older].map(|it| it as u64));
        let (_, body, bitmap) = self.parts();
        body[sizes.first_lock()..].copy_from_slice(locks);
        // SAFETY: every segment has this element.
        unsafe { ReferenceSlot::at(self.element(OLDER)) }.store(older.map(|it| it.0));
        self.slots_from(REFERENCES + offsets.len() + locks.len()).fill_from(owners);
        bitmap.fill(0);
        let halves = offsets.map(|offset| offset / 4).chain((sizes.first_lock()..sizes.body()).map(|word| 2 * word));
        halves.for_each(|half| bitmap[half / 64] |= 1 << (half % 64));
    }

    /// Copies the frames of this segment and of the older ones from the stack, up to a gap.
    ///
    /// # Safety
    /// They lie from `start` on, as they were described.
    pub(crate) unsafe fn freeze(self, mut start: usize) {
        for (index, segment) in self.chain().enumerate() {
            // SAFETY: an older segment starts with a return address.
            if index > 0 && unsafe { Gap::at(start) }.is_some() {
                return;
            }
            let (sizes, body, bitmap) = segment.parts();
            // SAFETY: by the contract.
            unsafe { body.as_mut_ptr().copy_from(std::ptr::with_exposed_provenance(start), sizes.frames) };
            let halves = halves(body);
            segment.slots_from(REFERENCES).fill_from(set_bits(bitmap).map(|half| ObjRef::from_bits(halves[half])));
            start += WORD * sizes.frames;
        }
    }

    /// Puts the references back among the words. Returns the words that belong on the stack, and the locks.
    pub(crate) fn restore(self) -> (&'static [u64], &'static [u64]) {
        let (sizes, body, bitmap) = self.parts();
        let places = halves(body);
        for (half, object) in set_bits(bitmap).zip(self.slots_from(REFERENCES).iter()) {
            places[half] = object.map_or(0, ObjRef::bits);
        }
        let (stack, locks) = body.split_at_mut(sizes.first_lock());
        let Some(older) = self.link(OLDER) else { return (&stack[..sizes.frames], locks) };
        stack[sizes.frames] = range::address(world().stubs.return_barrier()).addr() as u64;
        stack[sizes.frames + 1] = (sizes.older as u64) << 32 | u64::from(older.bits());
        (stack, locks)
    }

    /// The entries of the lock stack. It changes nothing, so any thread may ask.
    pub(crate) fn locks(self) -> Vec<u64> {
        let (sizes, body, bitmap) = self.parts();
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

    /// The addresses that its segments will take. The return address into the frame of `enterSpecial` follows.
    pub(crate) fn room(self) -> Range<usize> {
        let start = return_slot_into(self.sp);
        start..start + WORD * self.header()[1] as usize
    }

    /// Thaws the next segment.
    fn fill(self) {
        let (words, _) = Segment(ObjRef::from_bits(*self.root()).expect("a gap has a segment")).restore();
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
