//! A hash table in metadata. Readers take no lock; writers hold [`lock_tables`].

use std::sync::MutexGuard;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Arena, Array, Link, LinkCell, Links, List, Metadata, Visitor};

/// What a [`Table`] links to. The hash depends on content alone, so it survives the copy into an image.
pub trait Entry: Metadata {
    fn hash(&self) -> u32;
}

/// Open addressing with linear probing, at most half full.
#[repr(C)]
pub struct Table<T> {
    slots: LinkCell<Array<LinkCell<T>>>,
    count: AtomicU32,
}

/// The right to change tables. Nothing reaches a safepoint while holding it.
pub struct TableLock(#[expect(dead_code, reason = "held for its drop")] MutexGuard<'static, ()>);

/// One lock serves every table, and the links that are set once but cannot be made twice.
pub fn lock_tables() -> TableLock {
    TableLock(crate::space::state().table_writers.lock().unwrap())
}

impl<T: Entry> Table<T> {
    fn slots(&self) -> &[LinkCell<T>] {
        List(self.slots.get()).kept_by(self)
    }

    #[inline]
    pub fn find(&self, hash: u32, mut matches: impl FnMut(Link<T>) -> bool) -> Option<Link<T>> {
        let slots = self.slots();
        let mask = slots.len().checked_sub(1)?;
        let mut index = hash as usize;
        loop {
            let entry = crate::trace::note(slots[index & mask].get()?);
            if matches(entry) {
                return Some(entry);
            }
            index += 1;
        }
    }

    /// Returns the entry that `matches`, adding the one from `make` if there is none. `make` changes no table.
    pub fn find_or_add(
        &self,
        arena: Arena,
        hash: u32,
        mut matches: impl FnMut(Link<T>) -> bool,
        make: impl FnOnce() -> Link<T>,
    ) -> Link<T> {
        self.find(hash, &mut matches).unwrap_or_else(|| {
            let lock = lock_tables();
            self.find(hash, matches).unwrap_or_else(|| {
                let entry = make();
                self.add(&lock, arena, entry);
                entry
            })
        })
    }

    pub fn add(&self, _lock: &TableLock, arena: Arena, entry: Link<T>) {
        let count = self.count.fetch_add(1, Ordering::Relaxed) as usize + 1;
        if count * 2 > self.slots().len() {
            let capacity = (self.slots().len() * 2).max(8);
            let grown = arena.array(0, (0..capacity).map(|_| LinkCell::default()));
            self.iter().for_each(|old| Self::place(grown.as_slice(), old));
            self.slots.set(grown);
        }
        Self::place(self.slots(), entry);
    }

    /// What the table will allocate when it next fills up.
    pub fn bytes_to_grow(&self) -> usize {
        2 * size_of_val(self.slots())
    }

    /// The world is stopped, since a reader could miss an entry that moves.
    pub fn remove(&self, entry: Link<T>) {
        let slots = self.slots();
        let mut probed = (T::hash(&entry) as usize..).map(|index| &slots[index & (slots.len() - 1)]);
        probed.find(|slot| slot.get() == Some(entry)).expect("an endless search").clear();
        self.count.fetch_sub(1, Ordering::Relaxed);
        // A search for what follows would now stop at the gap.
        for (slot, follower) in probed.map_while(|slot| Some((slot, slot.get()?))) {
            slot.clear();
            Self::place(slots, follower);
        }
    }

    fn place(slots: &[LinkCell<T>], entry: Link<T>) {
        let mut index = T::hash(&entry) as usize;
        while slots[index & (slots.len() - 1)].get().is_some() {
            index += 1;
        }
        slots[index & (slots.len() - 1)].set(entry);
    }

    pub fn iter(&self) -> impl Iterator<Item = Link<T>> + use<T> {
        let slots = List(self.slots.get());
        (0..slots.len()).filter_map(move |index| slots[index].get())
    }
}

impl<T: Entry> Default for Table<T> {
    fn default() -> Self {
        Self { slots: LinkCell::default(), count: AtomicU32::new(0) }
    }
}

impl<T: Entry> Links for Table<T> {
    const WRITABLE: bool = true;

    fn visit(&self, visitor: &mut dyn Visitor) {
        self.slots.visit(visitor);
    }
}
