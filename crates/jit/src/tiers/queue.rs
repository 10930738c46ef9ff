//! The units that wait for a compilation, hottest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

/// How often a unit has been asked for, and then when it first was.
type Rank = (Reverse<u32>, u64);

/// Code that runs asks for better code at even steps of its work, so the requests measure a unit's heat.
pub(super) struct Queue<T> {
    ranks: FxHashMap<T, Rank>,
    order: BTreeMap<Rank, T>,
    arrivals: u64,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { ranks: FxHashMap::default(), order: BTreeMap::new(), arrivals: 0 }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Queue<T> {
    pub(super) fn push(&mut self, unit: T) {
        self.arrivals += 1;
        self.place(unit, (Reverse(0), self.arrivals));
    }

    /// Counts another request, if the unit is here.
    pub(super) fn warm(&mut self, unit: T) {
        if let Some(&rank @ (Reverse(heat), arrival)) = self.ranks.get(&unit) {
            self.order.remove(&rank);
            self.place(unit, (Reverse(heat.saturating_add(1)), arrival));
        }
    }

    fn place(&mut self, unit: T, rank: Rank) {
        self.ranks.insert(unit, rank);
        self.order.insert(rank, unit);
    }

    pub(super) fn pop(&mut self) -> Option<T> {
        self.order.pop_first().map(|(_, unit)| unit).inspect(|unit| _ = self.ranks.remove(unit))
    }

    pub(super) fn retain(&mut self, keep: impl Fn(T) -> bool) {
        self.ranks.retain(|&unit, _| keep(unit));
        self.order.retain(|_, unit| keep(*unit));
    }

    pub(super) fn len(&self) -> usize {
        self.order.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.order.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hottest_goes_first_and_then_the_oldest() {
        let mut queue = Queue::default();
        "abcde".chars().for_each(|unit| queue.push(unit));
        "dcdxe".chars().for_each(|unit| queue.warm(unit));
        queue.retain(|unit| unit != 'e');
        assert_eq!(std::iter::from_fn(|| queue.pop()).collect::<String>(), "dcab");
    }
}
