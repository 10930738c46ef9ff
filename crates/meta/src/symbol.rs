//! Interned names and descriptors, in modified UTF-8.
//!
//! Most symbols last for good. One that only unloadable classes and searches have asked for counts its users, and
//! `vm::metaspace` has it freed once it has none.
#![expect(unsafe_code, reason = "uses the memory of freed symbols again")]

use std::fmt;
use std::hash::Hasher;
use std::ops::Deref;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use abi::metadata::ARRAY_DATA;
use heap::range;

use crate::space::state;
use crate::{Arena, Array, Entry, KeepsLoaded, Link, Links, List, Visitor, globals, with_room};

/// Two symbols are equal exactly if their links are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(Link<Array<u8>>);

impl Entry for Array<u8> {
    fn hash(&self) -> u32 {
        self.extra & !COUNTED
    }
}

pub fn hash_bytes(bytes: &[u8]) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(bytes);
    hasher.finish() as u32
}

/// In the hash of a symbol that has a count of its users, in the word before it.
const COUNTED: u32 = 1 << 31;
/// In a count: a user that never ends.
const FOR_GOOD: u32 = 1 << 31;
/// The room for a count, which keeps the symbol aligned.
const COUNT_SIZE: u32 = 8;

#[derive(Default)]
pub(crate) struct CountedSymbols {
    all: Mutex<Vec<Symbol>>,
    /// Those that the present sweep has taken from there, and has yet to look at.
    unswept: Mutex<Vec<Symbol>>,
    bytes: AtomicUsize,
}

pub fn counted_bytes() -> usize {
    state().counted_symbols.bytes.load(Relaxed)
}

/// The symbols that this isolate has made.
pub fn all_symbols() -> impl Iterator<Item = Symbol> {
    state().symbols.iter().map(Symbol)
}

/// What the table of symbols will allocate when it next fills up.
pub fn symbol_table_growth() -> usize {
    state().symbols.bytes_to_grow()
}

fn counted_size(text: &[u8]) -> usize {
    (COUNT_SIZE + ARRAY_DATA) as usize + text.len().next_multiple_of(8)
}

fn make_counted(hash: u32, text: &[u8]) -> Link<Array<u8>> {
    state().counted_symbols.bytes.fetch_add(counted_size(text), Relaxed);
    let start = Arena::PERMANENT.bytes(counted_size(text)) + COUNT_SIZE;
    // SAFETY: the memory has room for the header and the text, and nothing else uses it. Its count is zero.
    let link = unsafe {
        let header = Array { length: text.len() as u32, extra: hash | COUNTED, elements: [] };
        range::address(start).cast::<Array<u8>>().write(header);
        range::address(start + ARRAY_DATA).copy_from_nonoverlapping(text.as_ptr(), text.len());
        Link::from_offset(start).expect("metadata starts above zero")
    };
    state().counted_symbols.all.lock().unwrap().push(Symbol(link));
    link
}

/// Goes on with a sweep for at most so many symbols, and returns whether it is over.
///
/// # Safety
/// The world is stopped, and no thread in native state reads metadata.
pub unsafe fn free_unused_symbols(most: usize) -> bool {
    let CountedSymbols { all, unswept, .. } = &state().counted_symbols;
    let (mut all, mut unswept) = (all.lock().unwrap(), unswept.lock().unwrap());
    if unswept.is_empty() || all.len() + unswept.len() <= most {
        unswept.append(&mut all);
    }
    let first = unswept.len().saturating_sub(most);
    all.extend(unswept.drain(first..).filter(|&symbol| {
        let (users, size) = (symbol.users().map_or(FOR_GOOD, |users| users.load(Relaxed)), counted_size(&symbol));
        if users == 0 {
            state().symbols.remove(symbol.0);
            let start = symbol.offset() - COUNT_SIZE;
            with_room(|room| room.give_back(start..start + size as u32));
        }
        let is_counted = (1..FOR_GOOD).contains(&users);
        state().counted_symbols.bytes.fetch_sub(if is_counted { 0 } else { size }, Relaxed);
        is_counted
    }));
    unswept.is_empty()
}

/// A symbol that is sure to last only as long as this value.
pub struct TemporarySymbol(Symbol);

impl Deref for TemporarySymbol {
    type Target = Symbol;

    fn deref(&self) -> &Symbol {
        &self.0
    }
}

impl Drop for TemporarySymbol {
    fn drop(&mut self) {
        self.0.users().inspect(|users| _ = users.fetch_sub(1, Relaxed));
    }
}

impl Arena {
    /// A symbol that lasts as long as this arena.
    pub fn symbol(self, text: impl AsRef<[u8]>) -> Symbol {
        if self == Self::PERMANENT {
            return Symbol::new(text);
        }
        let temporary = Symbol::temporary(text);
        let symbol = *temporary;
        if symbol.users().is_some() {
            self.hold(temporary);
        }
        symbol
    }
}

impl Symbol {
    /// A symbol that lasts for good.
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let symbol = Self::intern(text.as_ref(), |hash, text| Arena::PERMANENT.array(hash, text.iter().copied()));
        symbol.users().inspect(|users| _ = users.fetch_or(FOR_GOOD, Relaxed));
        symbol
    }

    /// A symbol for a search. The thread is not in native state. For a name that no class file holds, of which a
    /// program can make up any number, use `vm::metaspace::temporary_symbol`.
    pub fn temporary(text: impl AsRef<[u8]>) -> TemporarySymbol {
        let symbol = if state().is_permanent { Self::new(text) } else { Self::intern(text.as_ref(), make_counted) };
        symbol.users().inspect(|users| _ = users.fetch_add(1, Relaxed));
        TemporarySymbol(symbol)
    }

    fn intern(text: &[u8], make: fn(u32, &[u8]) -> Link<Array<u8>>) -> Self {
        let hash = hash_bytes(text) & !COUNTED;
        Self::in_image(hash, text).unwrap_or_else(|| {
            let matches = |link| Self(link).is(hash, text);
            Self(state().symbols.find_or_add(Arena::PERMANENT, hash, matches, || make(hash, text)))
        })
    }

    fn in_image(hash: u32, text: &[u8]) -> Option<Self> {
        globals().image_symbols.get()?.find(hash, |symbol| symbol.is(hash, text))
    }

    /// The symbol for `text`, unless nothing has that name. It lasts as long as what has the name.
    pub fn existing(text: impl AsRef<[u8]>) -> Option<Self> {
        let bytes = text.as_ref();
        let hash = hash_bytes(bytes) & !COUNTED;
        Self::in_image(hash, bytes).or_else(|| state().symbols.find(hash, |link| Self(link).is(hash, bytes)).map(Self))
    }

    fn is(self, hash: u32, bytes: &[u8]) -> bool {
        self.content_hash() == hash && self.bytes() == bytes
    }

    fn users(&self) -> Option<&AtomicU32> {
        // SAFETY: `make_counted` left an aligned word there.
        let users = || unsafe { AtomicU32::from_ptr(range::address(self.offset() - COUNT_SIZE).cast()) };
        (self.0.extra & COUNTED != 0).then(users)
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.0.as_slice()
    }

    /// The bytes, for as long as `keeper` is borrowed rather than the symbol.
    #[inline]
    pub fn kept_by(self, keeper: &impl KeepsLoaded) -> &[u8] {
        self.list().kept_by(keeper)
    }

    #[inline]
    pub(crate) fn list(self) -> List<u8> {
        List(Some(self.0))
    }

    pub fn link(self) -> Link<Array<u8>> {
        self.0
    }

    pub(crate) fn offset(self) -> u32 {
        self.0.offset()
    }

    /// A hash of the text.
    pub fn content_hash(self) -> u32 {
        Entry::hash(&*self.0)
    }

    /// A class or package name with dots for slashes.
    pub fn dotted(self) -> String {
        self.to_string().replace('/', ".")
    }
}

impl Links for Symbol {
    fn visit(&self, visitor: &mut dyn Visitor) {
        self.0.visit(visitor);
    }
}

impl Deref for Symbol {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.bytes()
    }
}

impl AsRef<[u8]> for Symbol {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

impl PartialEq<&str> for Symbol {
    fn eq(&self, text: &&str) -> bool {
        self.bytes() == text.as_bytes()
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&classfile::mutf8::to_str(self.bytes()))
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
