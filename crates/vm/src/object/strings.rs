//! Reads and interns `java.lang.String`s.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use classfile::mutf8;
use hashbrown::HashTable;
use heap::{ObjRef, Watchlist};

use crate::bindings::{string, thread};
use crate::meta::{Arena, Root, lock_tables};
use crate::{Component, Env, Handle, InternedString, world};

pub(crate) const LATIN1: i8 = 0;
pub(crate) const UTF16: i8 = 1;

/// The table is cut into so many, so that threads seldom meet and no step of growing or sweeping it takes long.
pub(crate) const SHARDS: usize = 64;

/// Some of the strings interned since the start, held weakly.
#[derive(Default)]
struct Shard {
    /// Indices into `strings`. Those of dead strings stay until they are many.
    table: HashTable<u32>,
    /// A reference, or zero once it was collected, and its hash.
    strings: Vec<(u32, u32)>,
    dead: usize,
    moving: Watchlist<u32>,
}

/// Present once a string has been interned.
struct Interned([Mutex<Shard>; SHARDS]);

impl Default for Interned {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Mutex::default()))
    }
}

impl Component for Interned {}

fn shards() -> impl Iterator<Item = MutexGuard<'static, Shard>> {
    crate::isolate().existing_state::<Interned>().into_iter().flat_map(|all| &all.0).map(|shard| shard.lock().unwrap())
}

impl Shard {
    /// Returns the reference that the entry held, and the one that it holds now.
    fn visit(&mut self, index: usize, visit: &mut dyn FnMut(&mut u32)) -> [u32; 2] {
        let (before, string) = (self.strings[index].0, &mut self.strings[index].0);
        if before != 0 {
            visit(string);
            self.dead += usize::from(*string == 0);
        }
        [before, *string]
    }

    fn watch(&mut self) {
        self.moving = Watchlist::of((0..).zip(self.strings.iter().map(|&(string, _)| string)));
    }

    /// Drops the entries of dead strings, once they are most.
    fn purge(&mut self) {
        if 2 * self.dead <= self.strings.len() {
            return;
        }
        let Self { table, strings, dead, .. } = self;
        strings.retain(|&(string, _)| string != 0);
        strings.shrink_to(2 * strings.len());
        (*table, *dead) = (HashTable::with_capacity(strings.capacity()), 0);
        for (&(_, hash), index) in strings.iter().zip(0..) {
            table.insert_unique(spread(hash), index, |&index| spread(strings[index as usize].1));
        }
        self.watch();
    }
}

fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl<'s> Env<'s> {
    /// The bytes of a string, and whether they are UTF-16 rather than Latin-1.
    fn content(&self, string: Handle) -> (&[u8], bool) {
        (
            self.elements(string::VALUE.get(self, string).expect("a string has a value")),
            string::CODER.get(self, string) == UTF16,
        )
    }

    pub fn string_utf16(&self, string: Handle) -> Vec<u16> {
        self.substring_utf16(string, 0..self.string_length(string))
    }

    pub fn string_length(&self, string: Handle) -> usize {
        let (bytes, is_utf16) = self.content(string);
        bytes.len() >> u8::from(is_utf16)
    }

    pub fn substring_utf16(&self, string: Handle, part: Range<usize>) -> Vec<u16> {
        match self.content(string) {
            (bytes, true) => bytes.as_chunks().0[part].iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
            (bytes, false) => bytes[part].iter().map(|&byte| byte.into()).collect(),
        }
    }

    /// The text of a string, with U+FFFD for each lone surrogate.
    pub fn string(&self, string: Handle) -> String {
        String::from_utf16_lossy(&self.string_utf16(string))
    }

    pub fn string_mutf8(&self, string: Handle) -> Vec<u8> {
        mutf8::from_utf16(self.string_utf16(string))
    }

    /// `String.intern`.
    pub fn intern(&self, string: Handle<'s>) -> Handle<'s> {
        let content = self.content(string);
        let hash = crate::meta::hash_bytes(content.0);
        let matches = |other: Option<ObjRef>| other.is_some_and(|other| self.content(self.handle(other)) == content);
        let frozen = world().strings.find(hash, |entry| entry.hash == hash && matches(entry.string.get()));
        if let Some(found) = frozen.and_then(|entry| entry.string.get()) {
            return self.handle(found);
        }
        let mut shard = self.isolate().state::<Interned>().0[hash as usize % SHARDS].lock().unwrap();
        shard.purge();
        let Shard { table, strings, moving, .. } = &mut *shard;
        let entry = |index: u32| strings[index as usize];
        let candidates = table.iter_hash(spread(hash)).map(|&index| entry(index)).filter(|&(_, other)| other == hash);
        if let Some(found) = candidates.map(|(bits, _)| heap::load_weak_root(bits)).find(|&it| matches(it)).flatten() {
            return self.handle(found);
        }
        let index = strings.len() as u32;
        table.insert_unique(spread(hash), index, |&index| spread(entry(index).1));
        strings.push((string.get().bits(), hash));
        moving.push(index);
        string
    }
}

/// Moves the strings interned so far into metadata, for an image to keep.
pub fn freeze(_: &Env) {
    let lock = lock_tables();
    for (bits, hash) in shards().flat_map(|mut shard| std::mem::take(&mut *shard).strings) {
        if let Some(string) = heap::load_weak_root(bits) {
            let entry = Arena::PERMANENT.add(InternedString { string: Root::default(), hash });
            entry.string.set(Arena::PERMANENT, string);
            world().strings.add(&lock, Arena::PERMANENT, entry);
        }
    }
}

/// Visits the weak references to the interned strings that may move.
pub(crate) fn visit_moving(visit: &mut dyn FnMut(&mut u32)) {
    for mut shard in shards() {
        let mut moving = std::mem::take(&mut shard.moving);
        moving.visit(|index| shard.visit(index as usize, visit));
        shard.moving = moving;
    }
}

/// Visits all those of one shard, and notes anew which may move.
pub(crate) fn sweep(shard: usize, visit: &mut dyn FnMut(&mut u32)) {
    if let Some(all) = crate::isolate().existing_state::<Interned>() {
        let shard = &mut *all.0[shard].lock().unwrap();
        (0..shard.strings.len()).for_each(|index| _ = shard.visit(index, visit));
        shard.watch();
        shard.purge();
    }
}

/// Visits all of them for a full collection, after which none may move.
pub(crate) fn relocate(visit: &mut dyn FnMut(&mut u32)) {
    shards().for_each(|mut shard| shard.strings.iter_mut().for_each(|(string, _)| visit(string)));
}

impl Env<'_> {
    pub fn thread_name(&self, thread: Handle) -> String {
        thread::NAME.get(self, thread).map(|name| self.string(name)).unwrap_or_default()
    }
}
