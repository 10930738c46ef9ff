//! Spares a pause the slots of a large table of roots whose objects it does not move.

use super::blocks::{CANDIDATE, Rank, YOUNG, ranks};

/// The entries of a table whose objects may move before the next [`Roots::sweep`](crate::Roots::sweep).
pub struct Watchlist<T> {
    recent: Vec<T>,
    /// Those in old regions that are to be evacuated, by rank. So the last are due first.
    scheduled: Vec<(Rank, T)>,
}

impl<T> Default for Watchlist<T> {
    fn default() -> Self {
        Self { recent: Vec::new(), scheduled: Vec::new() }
    }
}

impl<T: Copy> Watchlist<T> {
    /// The list for all of a table's entries, each with the reference that it holds.
    pub fn of(entries: impl Iterator<Item = (T, u32)>) -> Self {
        let mut list = Self::default();
        for (entry, bits) in entries {
            match ranks().of(bits) {
                YOUNG.. => list.recent.push(entry),
                rank @ CANDIDATE.. => list.scheduled.push((rank, entry)),
                _ => {}
            }
        }
        list.scheduled.sort_unstable_by_key(|&(rank, _)| rank);
        list
    }

    /// Notes an entry that is new to the table.
    pub fn push(&mut self, entry: T) {
        self.recent.push(entry);
    }

    pub fn retain(&mut self, is_kept: impl Fn(T) -> bool) {
        self.recent.retain(|&entry| is_kept(entry));
        self.scheduled.retain(|&(_, entry)| is_kept(entry));
    }

    /// Calls `update` for each entry whose object the present pause may move. That returns the reference that the entry
    /// held before and the one that it holds now, and must be harmless for any other entry.
    pub fn visit(&mut self, mut update: impl FnMut(T) -> [u32; 2]) {
        let ranks = ranks();
        self.recent.retain(|&entry| ranks.of(update(entry)[1]) >= CANDIDATE);
        while self.scheduled.pop_if(|&mut (rank, entry)| ranks.of(update(entry)[0]) != rank).is_some() {}
    }
}
