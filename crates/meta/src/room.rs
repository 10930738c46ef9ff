//! A best-fit allocator of offsets. Metadata and code each have one for their part of the range.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use heap::Usage;

pub struct Room {
    part: Range<u32>,
    /// An image has what lies below.
    floor: u32,
    /// Nothing from here on was ever taken.
    next: u32,
    /// The end of each gap below `next`, by its start. No two touch.
    gaps: BTreeMap<u32, u32>,
    /// The size and start of each gap.
    by_size: BTreeSet<(u32, u32)>,
    used: u32,
    peak: u32,
}

/// The figures of a memory pool outside the heap. They include what an image brought.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    pub now: Usage,
    pub peak: Usage,
    pub max: u64,
}

impl Room {
    pub const fn new(part: Range<u32>) -> Self {
        Self {
            floor: part.start,
            next: part.start,
            part,
            gaps: BTreeMap::new(),
            by_size: BTreeSet::new(),
            used: 0,
            peak: 0,
        }
    }

    /// Leaves all below `end` to an image.
    pub fn start_after(&mut self, end: u32) {
        (self.floor, self.next) = (end, end);
    }

    pub fn take(&mut self, size: u32) -> Option<u32> {
        // Most programs never free anything, and so never run the code of a search.
        let gap = if self.by_size.is_empty() { None } else { self.by_size.range((size, 0)..).next() };
        let start = match gap {
            Some(&(length, start)) => {
                self.remove_gap(start);
                self.add_gap(start + size..start + length);
                start
            }
            None => {
                let end = self.next.checked_add(size).filter(|&end| end <= self.part.end)?;
                std::mem::replace(&mut self.next, end)
            }
        };
        self.used += size;
        self.peak = self.peak.max(self.used);
        Some(start)
    }

    pub fn give_back(&mut self, Range { start, end }: Range<u32>) {
        self.used -= end - start;
        let end = self.remove_gap(end).unwrap_or(end);
        let before = self.gaps.range(..start).next_back().filter(|&(_, &end)| end == start);
        let start = before.map_or(start, |(&start, _)| start);
        self.remove_gap(start);
        self.add_gap(start..end);
    }

    fn add_gap(&mut self, gap: Range<u32>) {
        if !gap.is_empty() {
            self.gaps.insert(gap.start, gap.end);
            self.by_size.insert((gap.end - gap.start, gap.start));
        }
    }

    /// Returns its end, if a gap starts there.
    fn remove_gap(&mut self, start: u32) -> Option<u32> {
        self.gaps.remove(&start).inspect(|end| _ = self.by_size.remove(&(end - start, start)))
    }

    pub(crate) fn gaps_of_at_least(&self, size: u32) -> impl Iterator<Item = Range<u32>> {
        self.by_size.range((size, 0)..).map(|&(size, start)| start..start + size)
    }

    /// Where the memory starts that was never taken.
    pub(crate) fn untouched(&self) -> u32 {
        self.next
    }

    /// The bytes that are taken now, beyond an image's.
    pub fn used(&self) -> usize {
        self.used as usize
    }

    /// The most that [`Room::used`] can be.
    pub fn capacity(&self) -> usize {
        (self.part.end - self.floor) as usize
    }

    /// The most that one call can take.
    pub fn largest(&self) -> usize {
        self.by_size.last().map_or(0, |&(size, _)| size).max(self.part.end - self.next) as usize
    }

    /// `limit` is for [`Room::used`].
    pub fn occupancy(&self, limit: usize) -> Occupancy {
        let (image, committed) = (u64::from(self.floor - self.part.start), (self.next - self.part.start).into());
        let [now, peak] = [self.used, self.peak].map(|used| Usage { used: image + u64::from(used), committed });
        Occupancy { now, peak, max: image + limit as u64 }
    }

    pub fn reset_peak(&mut self) {
        self.peak = self.used;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_gaps_join_and_are_used_first() {
        let mut room = Room::new(0..176);
        let starts = [16, 32, 16, 16].map(|size| room.take(size).unwrap());
        assert_eq!(starts, [0, 16, 48, 64]);
        [0..16, 48..64, 16..48].into_iter().for_each(|part| room.give_back(part));
        assert_eq!((room.used(), room.largest()), (16, 96));
        assert_eq!([80, 48, 16, 16].map(|size| room.take(size).unwrap()), [80, 0, 48, 160]);
        assert_eq!(room.take(1), None);
    }

    #[test]
    fn the_smallest_gap_that_fits_is_used() {
        let mut room = Room::new(0..100);
        room.take(100).unwrap();
        [0..50, 60..70].into_iter().for_each(|part| room.give_back(part));
        assert_eq!([8, 50, 2].map(|size| room.take(size)), [Some(60), Some(0), Some(68)]);
    }
}
