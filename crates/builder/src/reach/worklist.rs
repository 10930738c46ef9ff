//! The work that the analysis has found, in the order in which it is done.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// How unlikely a method is to run, on a logarithmic scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Distance(u32);

impl Distance {
    /// That of a root, and of all the program's own code.
    pub(super) const ZERO: Self = Self(0);
    const STEPS_PER_HALVING: f32 = 8.0;

    /// The distance of what runs with this `chance` once this does. Even a certain call is one step further.
    pub(super) fn times(self, chance: f32) -> Self {
        // The bits of a float rise with its logarithm, and unlike `log2` they are the same on every machine.
        let halvings = (1.0_f32.to_bits() - chance.to_bits()) as f32 / (1 << 23) as f32;
        Self(self.0 + 1 + (halvings * Self::STEPS_PER_HALVING) as u32)
    }
}

/// Hands out each item once, the nearest first. A tie goes to the item that was found first.
pub(super) struct Worklist<T> {
    /// Positions in `items`. One that has come nearer is here again.
    queue: BinaryHeap<Reverse<(Distance, u32)>>,
    /// Each with whether it has been handed out.
    items: Vec<(T, bool)>,
    /// The position in `items`, and the least distance so far.
    known: FxHashMap<T, (u32, Distance)>,
}

impl<T: Copy + Eq + Hash> Worklist<T> {
    pub(super) fn new() -> Self {
        Self { queue: BinaryHeap::new(), items: Vec::new(), known: FxHashMap::default() }
    }

    /// How many items have been found.
    pub(super) fn found(&self) -> usize {
        self.items.len()
    }

    /// Returns whether the item is new.
    pub(super) fn add(&mut self, item: T, distance: Distance) -> bool {
        let next = self.items.len() as u32;
        let (position, least) = self.known.entry(item).or_insert((next, Distance(u32::MAX)));
        if distance < *least {
            *least = distance;
            self.queue.push(Reverse((distance, *position)));
        }
        let is_new = *position == next;
        self.items.extend(is_new.then_some((item, false)));
        is_new
    }

    /// Hands out once more an item that has been handed out.
    pub(super) fn repeat(&mut self, item: T) {
        let (position, distance) = self.known[&item];
        self.items[position as usize].1 = false;
        self.queue.push(Reverse((distance, position)));
    }

    /// The distance of the next item.
    pub(super) fn nearest(&self) -> Option<Distance> {
        self.queue.iter().filter(|entry| !self.items[entry.0.1 as usize].1).map(|entry| entry.0.0).min()
    }

    /// The next item, unless `is_wanted` refuses its distance. Then it stays for a later call.
    pub(super) fn take(&mut self, is_wanted: impl Fn(Distance) -> bool) -> Option<(T, Distance)> {
        loop {
            let &Reverse((distance, position)) = self.queue.peek().filter(|next| is_wanted(next.0.0))?;
            self.queue.pop();
            let (item, is_taken) = &mut self.items[position as usize];
            if !std::mem::replace(is_taken, true) {
                return Some((*item, distance));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_comes_once_at_its_least_distance() {
        let mut list = Worklist::new();
        let added =
            [('a', 9), ('b', 5), ('c', 5), ('a', 1), ('b', 7), ('d', 20)].map(|(it, far)| list.add(it, Distance(far)));
        assert_eq!(added, [true, true, true, false, false, true]);
        let take_within = |list: &mut Worklist<char>, limit| {
            std::iter::from_fn(|| list.take(|distance| distance <= Distance(limit)))
                .map(|(it, _)| it)
                .collect::<String>()
        };
        assert_eq!(take_within(&mut list, 10), "abc");
        list.add('c', Distance::ZERO);
        list.repeat('b');
        assert_eq!(take_within(&mut list, 20), "bd");
    }
}
