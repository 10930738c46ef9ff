//! Interned names and descriptors, in modified UTF-8.

use std::fmt;
use std::hash::Hasher;
use std::ops::Deref;

use super::{Arena, Array, Entry, Link, Links, Visitor, world};

/// Two symbols are equal exactly if their links are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(Link<Array<u8>>);

impl Entry for Array<u8> {
    fn hash(&self) -> u32 {
        self.extra
    }
}

pub(crate) fn hash_bytes(bytes: &[u8]) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(bytes);
    hasher.finish() as u32
}

impl Symbol {
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let bytes = text.as_ref();
        let hash = hash_bytes(bytes);
        let make = || Arena::PERMANENT.array(hash, bytes.iter().copied());
        Self(world().symbols.find_or_add(Arena::PERMANENT, hash, |link| Self(link).is(hash, bytes), make))
    }

    /// The symbol for `text`, unless nothing has that name.
    pub fn existing(text: impl AsRef<[u8]>) -> Option<Self> {
        let bytes = text.as_ref();
        let hash = hash_bytes(bytes);
        world().symbols.find(hash, |link| Self(link).is(hash, bytes)).map(Self)
    }

    fn is(self, hash: u32, bytes: &[u8]) -> bool {
        self.0.extra == hash && self.bytes() == bytes
    }

    #[inline]
    pub fn bytes(self) -> &'static [u8] {
        self.0.as_slice()
    }

    pub(super) fn offset(self) -> u32 {
        self.0.offset()
    }

    /// A hash of the text.
    pub fn content_hash(self) -> u32 {
        self.0.extra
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
