//! Makes room for metadata before it is allocated, or throws `OutOfMemoryError`. `gc/metadata.rs` has the limits.

use crate::gc::metadata::make_room;
use crate::meta::TemporarySymbol;
use crate::{Env, Result, Symbol};

pub use crate::gc::metadata::{Purpose, Reservation, can_compile, occupancy, reset_peak};

/// Makes sure that arenas can hand out at least `bytes`.
pub fn reserve(env: &mut Env, purpose: Purpose, bytes: usize) -> Result<Reservation> {
    make_room(env, purpose, bytes).ok_or_else(|| env.throw_out_of("Metaspace"))
}

/// A symbol for a name that the program has made up.
pub fn temporary_symbol(env: &mut Env, text: &[u8]) -> Result<TemporarySymbol> {
    reserve(env, Purpose::Linking, text.len()).map(|_room| Symbol::temporary(text))
}
