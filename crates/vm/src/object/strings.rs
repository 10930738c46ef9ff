//! Reads and interns `java.lang.String`s.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use classfile::mutf8;
use hashbrown::HashTable;
use heap::ObjRef;

use crate::bindings::{string, thread};
use crate::meta::{Arena, Root, lock_tables};
use crate::{Component, Env, Handle, InternedString, world};

pub(crate) const LATIN1: i8 = 0;
pub(crate) const UTF16: i8 = 1;

/// The strings interned since the start, held weakly.
#[derive(Default)]
struct Interned {
    /// Indices into `strings`.
    table: HashTable<u32>,
    /// A reference, or zero once it was collected, and its hash.
    strings: Vec<(u32, u32)>,
    /// No string before this index is young.
    old: usize,
}

impl Component for Mutex<Interned> {}

fn interned() -> MutexGuard<'static, Interned> {
    crate::isolate().state::<Mutex<Interned>>().lock().unwrap()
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
        let Interned { table, strings, .. } = &mut *interned();
        let entry = |index: u32| strings[index as usize];
        let same = |&index: &u32| entry(index).1 == hash && matches(ObjRef::from_bits(entry(index).0));
        if let Some(found) = table.find(spread(hash), same).and_then(|&index| heap::load_weak_root(entry(index).0)) {
            return self.handle(found);
        }
        table.insert_unique(spread(hash), strings.len() as u32, |&index| spread(entry(index).1));
        strings.push((string.get().bits(), hash));
        string
    }
}

/// Moves the strings interned so far into metadata, for an image to keep.
pub fn freeze(_: &Env) {
    let mut interned = interned();
    let lock = lock_tables();
    for (bits, hash) in std::mem::take(&mut interned.strings) {
        if let Some(string) = ObjRef::from_bits(bits) {
            let entry = Arena::PERMANENT.add(InternedString { string: Root::default(), hash });
            entry.string.set(Arena::PERMANENT, string);
            world().strings.add(&lock, Arena::PERMANENT, entry);
        }
    }
    interned.table.clear();
    interned.old = 0;
}

/// Visits the weak references to interned strings: all, or only those that may be young.
pub(crate) fn visit(all: bool, visit: &mut dyn FnMut(&mut u32)) {
    let Interned { table, strings, old } = &mut *interned();
    if all {
        *old = 0;
    }
    strings[*old..].iter_mut().for_each(|(string, _)| visit(string));
    if strings[*old..].iter().any(|&(string, _)| string == 0) {
        // The survivors move up, so their entries are made anew. If most strings are among them, so is the table.
        let first = if 2 * *old < strings.len() { 0 } else { *old };
        for (index, &(_, hash)) in strings.iter().enumerate().skip(first).take_while(|_| first > 0) {
            table.find_entry(spread(hash), |&other| other == index as u32).expect("each has an entry").remove();
        }
        let length = strings.len();
        strings.extract_if(*old.., |&mut (string, _)| string == 0).for_each(drop);
        if first == 0 {
            // What a young collection has freed will be needed again before the next one.
            *table = HashTable::with_capacity(if all { strings.len() } else { length });
            strings.shrink_to(table.capacity());
        }
        for (index, &(_, hash)) in strings.iter().enumerate().skip(first) {
            table.insert_unique(spread(hash), index as u32, |&index| spread(strings[index as usize].1));
        }
    }
    *old += strings[*old..].iter().take_while(|&&(string, _)| !heap::is_young(string)).count();
}

impl Env<'_> {
    pub fn thread_name(&self, thread: Handle) -> String {
        thread::NAME.get(self, thread).map(|name| self.string(name)).unwrap_or_default()
    }
}
