//! The symbols of an image, in a hash table that never changes.
//!
//! A search compares a byte of the hash before it reads a symbol. So it hardly ever touches one that it does not want,
//! which may lie on a page that is still compressed.

use crate::{Arena, List, Symbol, metadata};

/// Open addressing with linear probing.
#[repr(C)]
pub struct SymbolIndex {
    /// Zero for an empty slot.
    tags: List<u8>,
    symbols: List<Option<Symbol>>,
}

metadata!(SymbolIndex { tags, symbols });

fn tag(hash: u32) -> u8 {
    (hash as u8).max(1)
}

/// The slots to search. A symbol's hash has 31 bits.
fn probes(hash: u32, capacity: usize) -> impl Iterator<Item = usize> {
    let first = (hash as usize * capacity) >> 31;
    (first..capacity).chain(0..first)
}

impl SymbolIndex {
    /// The first of `all` are the quickest to find.
    pub fn of(all: &[Symbol]) -> Self {
        let capacity = all.len() * 10 / 7 + 1;
        let (mut tags, mut symbols) = (vec![0; capacity], vec![None; capacity]);
        for &symbol in all {
            let hash = symbol.content_hash();
            let slot = probes(hash, capacity).find(|&slot| tags[slot] == 0).expect("there are more slots than symbols");
            (tags[slot], symbols[slot]) = (tag(hash), Some(symbol));
        }
        Self { tags: Arena::PERMANENT.copy(&tags), symbols: Arena::PERMANENT.copy(&symbols) }
    }

    #[inline]
    pub(crate) fn find(&self, hash: u32, matches: impl Fn(Symbol) -> bool) -> Option<Symbol> {
        let tags = self.tags.as_slice();
        let taken = probes(hash, tags.len()).take_while(|&slot| tags[slot] != 0);
        taken.filter(|&slot| tags[slot] == tag(hash)).find_map(|slot| self.symbols[slot].filter(|&it| matches(it)))
    }
}
