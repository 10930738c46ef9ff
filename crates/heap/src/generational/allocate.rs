//! Allocation: in a thread's buffer, in eden, or in a region of the object's own.
//!
//! Threads cut their buffers from *lanes* with one atomic instruction. A lane is the rest of one region of eden, and
//! the heap's lock is taken only for the next region.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Instant;

use abi::barrier::INITIALIZING_PREFIX;
use abi::object::MAX_BUFFER_SIZE;

use super::State;
use super::blocks::{self, BLOCK, OLD, YOUNG, ranks};
use super::cards::{self, CARD, DIRTY};
use super::regions::{LARGE, REGION, Region};
use super::starts::ObjectStarts;
use crate::object::{WORD, bits_of, offset_of_bits, write_filler};
use crate::range::{self, SideTable};
use crate::{Allocation, Heap, KB, MB, ObjRef, Tlab};

const MAX_BUFFER: usize = MAX_BUFFER_SIZE as usize;
const MIN_BUFFER: usize = 2 * KB;
/// A small eden is cut into at least this many buffers, so that threads do not use it up by holding them.
const MIN_BUFFERS: usize = 64;
const MAX_LANES: usize = 16;
/// What is left in the other lanes when one finds eden full is lost, so there is one lane for so much of eden.
const EDEN_PER_LANE: usize = 8 * REGION;
/// More than this is zeroed by giving it back to the system, so that it costs nothing until it is used.
const MAX_WRITTEN_ZEROES: usize = 32 * MB;
/// Free memory goes back to the system in pieces of this size.
const TRIMMED_PIECE: usize = 8 * MB;
/// Less free memory than this is not worth a thread to give it back.
pub(super) const TOLERATED_SURPLUS: usize = 16 * MB;
/// Under `collect_always`, eden starts at one of so many places, each this far from the last.
const STRESS_STARTS: usize = 32;
const STRESS_STRIDE: usize = 128;

/// Tells the objects allocated since [`suspend_collection`](crate::Collector::suspend_collection) from the others,
/// until collection resumes.
#[derive(Clone, Copy, Debug)]
pub struct Watermark {
    claims: u32,
    lane: (u32, u32),
}

impl Watermark {
    #[inline]
    pub fn is_newer(&self, object: ObjRef) -> bool {
        (self.lane.0..self.lane.1).contains(&object.bits())
            || blocks::counter(SideTable::Claims, object.bits()).load(Relaxed) > self.claims
    }
}

/// The memory of a large object. Collections leave it alone until it is [published](crate::Collector::publish).
#[must_use]
pub struct Reservation {
    region: Region,
    written: Vec<Range<usize>>,
    /// Present if it is born old, since scanning it would make a young collection too long.
    starts: Option<ObjectStarts>,
}

impl Reservation {
    /// It touches no object, so the world may stop meanwhile.
    pub fn zero(&self) {
        for part in &self.written {
            let zero = if part.len() > MAX_WRITTEN_ZEROES { range::release } else { range::zero };
            zero(part.start, part.end.min(self.region.top.next_multiple_of(CARD)));
        }
        cards::discard(&self.region.blocks());
        self.starts.inspect(|starts| starts.record(self.region.filled()));
    }
}

/// The free part of a region: its first reference, and above that its last. A free part that is not zero has the
/// lowest bit of the second set.
#[derive(Default)]
#[repr(align(64))]
struct Lane(AtomicU64);

#[derive(Clone, Copy)]
struct Room {
    top: usize,
    end: usize,
    is_zero: bool,
}

impl Room {
    /// Its end is a multiple of this.
    const ALIGNMENT: usize = 2 * WORD;

    fn unpack(word: u64) -> Self {
        let end = (word >> 32) as u32;
        Self { top: offset_of_bits(word as u32), end: offset_of_bits(end & !1), is_zero: end & 1 == 0 }
    }

    fn pack(self) -> u64 {
        u64::from(bits_of(self.end) | u32::from(!self.is_zero)) << 32 | u64::from(bits_of(self.top))
    }
}

#[derive(Default)]
pub(super) struct Lanes {
    all: [Lane; MAX_LANES],
    /// How many are in use.
    count: AtomicUsize,
    buffer_bytes: AtomicUsize,
}

thread_local! {
    /// A thread moves on to the next lane when it meets another.
    static LANE: Cell<usize> = const { Cell::new(0) };
    /// Under `collect_always`: whether this thread's last allocation was refused.
    static REFUSED: Cell<bool> = const { Cell::new(false) };
}

impl Heap {
    #[inline(never)]
    pub(super) fn allocate_slowly(&self, tlab: &mut Tlab, bytes: usize, has_references: bool) -> Allocation {
        if self.config.collect_always && self.state().suspensions == 0 && !REFUSED.replace(!REFUSED.get()) {
            return Allocation::Refused;
        }
        if bytes > LARGE {
            return self.reserve(bytes, has_references).map_or_else(|refusal| refusal, Allocation::Reserved);
        }
        let (bytes, buffer) = (bytes.next_multiple_of(WORD), self.lanes.buffer_bytes.load(Relaxed));
        // A larger object gets memory of its own, so that it does not waste what is left of the buffer.
        let refills = !self.config.collect_always && bytes <= buffer / 4;
        loop {
            let lane = &self.lanes.all[LANE.get() % self.lanes.count.load(Relaxed)];
            let seen = lane.0.load(Acquire);
            let room = Room::unpack(seen);
            if room.top + bytes > room.end {
                match self.refill(lane, seen, bytes) {
                    Ok(()) => continue,
                    Err(refusal) => return refusal,
                }
            }
            let end = room.end.min(room.top + if refills { buffer } else { bytes });
            if lane.0.compare_exchange(seen, Room { top: end, ..room }.pack(), AcqRel, Relaxed).is_err() {
                LANE.set(LANE.get() + 1);
                continue;
            }
            if !room.is_zero {
                range::zero(room.top, end);
            }
            if refills {
                *tlab = Tlab { top: bits_of(room.top + bytes), end: bits_of(end) };
            }
            return Allocation::Ready(ObjRef::at(room.top));
        }
    }

    /// Gives a lane a new region, unless another thread has.
    fn refill(&self, lane: &Lane, seen: u64, bytes: usize) -> Result<(), Allocation> {
        let state = &mut *self.state();
        if lane.0.load(Relaxed) != seen {
            return Ok(());
        }
        state.retire(lane);
        let least = bytes.next_multiple_of(Room::ALIGNMENT);
        let (most, is_budgeted) = state.admit(least)?;
        // The program takes the page faults, a few at a time, and leaves the next pause memory that has none.
        let spared = state.copy_reserve.min(state.policy.max.saturating_sub(state.regions.bytes.used()) / 2);
        let mut region = state.regions.claim(least, most.min(REGION), spared, YOUNG).ok_or(Allocation::Refused)?;
        region.top = region.end.min(region.start + most / Room::ALIGNMENT * Room::ALIGNMENT);
        state.count(&region, is_budgeted);
        state.regions.bytes.eden += region.charge();
        state.regions.eden.push(region);

        let mut room = Room { top: region.start, end: region.top, is_zero: region.is_fresh };
        // Skipping some poisoned memory keeps a stale reference from leading to the very next object allocated.
        let gap = (1 + state.collections as usize % STRESS_STARTS) * STRESS_STRIDE;
        if self.config.collect_always && room.top + gap + bytes <= room.end {
            write_filler(room.top..room.top + gap);
            room.top += gap;
        }
        lane.0.store(room.pack(), Release);
        Ok(())
    }

    fn reserve(&self, bytes: usize, has_references: bool) -> Result<Reservation, Allocation> {
        let state = &mut *self.state();
        state.policy.resolve_max();
        let size = bytes.checked_next_multiple_of(BLOCK).ok_or(Allocation::Refused)?;
        let (_, is_budgeted) = state.admit(size)?;
        let blocks = state.regions.space.find(size, size, 0).ok_or(Allocation::Refused)?;
        let written = state.regions.lend(&blocks);
        let region = Region::around(blocks.start..blocks.start + bytes.next_multiple_of(WORD), true);
        state.count(&region, is_budgeted);
        state.regions.bytes.reserved += size;
        let starts = (has_references && !is_budgeted).then_some(self.starts);
        if starts.is_some() {
            state.policy.largest_bypass = state.policy.largest_bypass.max(size);
        }
        Ok(Reservation { region, written, starts })
    }

    pub(super) fn list(&self, Reservation { region, starts, .. }: Reservation) -> ObjRef {
        let regions = &mut self.state().regions;
        regions.take_back(&region.blocks());
        regions.bytes.reserved -= region.charge();
        if starts.is_some() {
            regions.bytes.old += region.charge();
            regions.old.push(region);
            regions.newborn.push(region.start);
        } else {
            regions.bytes.eden += region.charge();
            regions.eden.push(region);
        }
        ranks().set(&region.blocks(), if starts.is_some() { OLD } else { YOUNG });
        ObjRef::at(region.start)
    }

    /// Makes eden walkable, and every card right. The world is stopped.
    pub(super) fn settle_allocation(&self, state: &mut State) {
        self.lanes.all.iter().for_each(|lane| state.retire(lane));
        // Initializing stores mark no card. Before a safepoint the array may have had no header to scan it by.
        for start in state.regions.newborn.drain(..) {
            cards::fill(&(start..start + INITIALIZING_PREFIX as usize), DIRTY);
        }
    }

    /// Follows a change of eden's capacity, or of whether collection is suspended.
    pub(super) fn size_lanes(&self, state: &State) {
        let capacity = state.policy.eden_capacity(&state.regions.bytes);
        // Each suspension drops a buffer, and most allocate little.
        let share = if state.suspensions > 0 { 0 } else { capacity };
        self.lanes
            .buffer_bytes
            .store((share / MIN_BUFFERS).clamp(MIN_BUFFER, MAX_BUFFER).next_multiple_of(WORD), Relaxed);
        self.lanes.count.store((share / EDEN_PER_LANE).clamp(1, MAX_LANES), Relaxed);
    }

    /// The bytes of eden's regions that no thread has taken yet.
    pub(super) fn bytes_in_lanes(&self) -> usize {
        self.lanes.all.iter().map(|lane| Room::unpack(lane.0.load(Relaxed))).map(|room| room.end - room.top).sum()
    }

    /// Collection is suspended, so only the first lane is in use.
    pub(super) fn watermark(&self, state: &State) -> Watermark {
        let room = Room::unpack(self.lanes.all[0].0.load(Relaxed));
        Watermark { claims: state.claims, lane: (bits_of(room.top), bits_of(room.end)) }
    }

    pub(super) fn release_surplus(&self) {
        loop {
            let mut state = self.state();
            let surplus = state.surplus();
            let Some(blocks) = state.regions.space.last_warm(surplus.min(TRIMMED_PIECE)).filter(|_| surplus > 0) else {
                return;
            };
            state.regions.lend(&blocks);
            drop(state);
            range::release(blocks.start, blocks.end);
            SideTable::Starts.clear(&blocks);
            let regions = &mut self.state().regions;
            regions.take_back(&blocks);
            regions.space.free(blocks, 0);
        }
    }
}

impl State {
    /// The free memory to give back, in whole megabytes.
    pub(super) fn surplus(&self) -> usize {
        let (used, warm) = (self.regions.bytes.used(), self.regions.space.warm_bytes());
        // A large object that comes on top does not take from what eden is about to use.
        let kept = self.footprint.saturating_add(self.regions.bytes.outsize).min(self.policy.max).saturating_sub(used);
        warm.saturating_sub(kept) / MB * MB
    }

    /// Empties a lane, and frees what was left of its region.
    fn retire(&mut self, lane: &Lane) {
        let room = Room::unpack(lane.0.swap(0, AcqRel));
        if room.top == room.end {
            return;
        }
        let index = self.regions.eden.iter().rposition(|it| it.top == room.end).expect("its region is listed");
        let mut region = Region { top: room.top, ..self.regions.eden[index] };
        self.regions.shrink(&mut region);
        match region.top > region.start {
            true => self.regions.eden[index] = region,
            false => _ = self.regions.eden.remove(index),
        }
        let (bytes, unused) = (&mut self.regions.bytes, room.end - room.top);
        (bytes.eden, bytes.budgeted) = (bytes.eden - unused, bytes.budgeted.saturating_sub(unused));
        self.allocated -= unused as u64;
    }

    /// How much a new region for an object of `bytes` may hold, and whether that counts against eden's capacity.
    pub(super) fn room_for(&mut self, bytes: usize) -> Option<(usize, bool)> {
        let (policy, taken) = (&mut self.policy, &self.regions.bytes);
        let capacity = policy.eden_capacity(taken);
        let free = capacity.saturating_sub(taken.budgeted);
        let is_outsize = bytes > capacity / 2;
        if !is_outsize && bytes <= free {
            return Some((free, true));
        }
        policy.resolve_max();
        let left = policy.max.saturating_sub(taken.used());
        match self.suspensions {
            _ if bytes > left => None,
            0 => (is_outsize && taken.outsize < policy.outsize_allowance()).then_some((bytes, false)),
            _ => Some(if is_outsize { (bytes, false) } else { (left, true) }),
        }
    }

    /// The same, at the pace that the collector can follow.
    fn admit(&mut self, bytes: usize) -> Result<(usize, bool), Allocation> {
        let pace = self.pace.filter(|_| self.suspensions == 0).map(|(next, interval)| (next, interval, Instant::now()));
        if let Some((next, _, now)) = pace.filter(|&(next, _, now)| next > now) {
            return Err(Allocation::Delayed(next - now));
        }
        let room = self.room_for(bytes).ok_or(Allocation::Refused)?;
        self.pace = pace.map(|(_, interval, now)| (now + interval, interval));
        Ok(room)
    }

    fn count(&mut self, region: &Region, is_budgeted: bool) {
        let bytes = &mut self.regions.bytes;
        *if is_budgeted { &mut bytes.budgeted } else { &mut bytes.outsize } += region.charge();
        self.allocated += region.charge() as u64;
        if self.suspensions > 0 {
            self.claims += 1;
            blocks::counters(SideTable::Claims, region.blocks()).for_each(|claim| claim.store(self.claims, Relaxed));
        }
    }
}
