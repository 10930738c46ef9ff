//! The trace register allocator and its checker.
//!
//! The client describes its code as a [`Function`], hands it to an [`Allocator`], and emits it with the locations and
//! edits of the [`Allocation`]. Both the function and the allocator keep their memory from one use to the next.
//!
//! # Input rules
//!
//! - **SSA.** A value has one definition, by an instruction or as a block parameter, which dominates its uses. A
//!   constant has none. Blocks that the entry cannot reach are ignored.
//! - **Blocks.** Each has at least one instruction. The entry has no parameters and no predecessor. Any loop is
//!   allowed, irreducible ones too.
//! - **Jumps.** The last instruction of an [`Exit::Jump`] block is the bare jump: it has no operands and no effects.
//! - **No critical edges.** Each target of an [`Exit::Branch`] or [`Exit::Invoke`] has no other incoming edge and no
//!   parameters. So calls that share a handler each have a landing block, which jumps to it.
//! - **Exceptions.** The last instruction of an `Invoke` block is a safepoint, and its definitions reach the normal
//!   successor only. All registers are lost on the way to the landing block. What lives on there is in a slot during
//!   the instruction and in its reference map, even if the instruction clobbers nothing.
//! - **Incoming registers.** The first instruction of the entry defines the arguments, and that of a landing block the
//!   exception, with fixed definitions. No edit goes ahead of such an instruction if it has no uses.
//! - **Operands.** [`operand`] has the timing rules. The allocator picks only from [`Options::allocatable`], which must
//!   have enough registers for each instruction's operands besides the fixed ones, not counting those that are only
//!   kept alive. A fixed register need not be allocatable, but it must not be one that the client reserves, because
//!   the value may stay there. At most one operand fixes a register, except for one early use and one late definition.
//!   An instruction has at most one reusing definition. An early definition or a late use is never fixed to a register
//!   that the instruction clobbers.
//! - **Flags.** Edits can go ahead of any instruction. Either they leave the condition flags alone, or a comparison and
//!   its consumer are one instruction.
//!
//! # How it works
//!
//! `allocator.rs` has the phases in their order.
//!
//! A trace follows likely successors, and each later trace starts at the hottest block that branches off an earlier
//! one. A policy gives each a strategy: trivial, bottom-up (one backward pass, for cold code) or linear scan (for hot
//! code, with next-use distances that span the whole function). A colder trace matches a hotter one's registers at both
//! ends.
//!
//! - **Strategies decide registers only.** A live value that is in no register is in its own slot. So a block boundary
//!   is just the 32 registers, and strategies mix freely.
//! - **Stores are placed afterwards,** from the points where a value lost its register. They leave loops, stay in cold
//!   code when only cold code needs them, and never run more often than the definition.
//! - **A slot is live from a store to its last read.** That range decides both sharing and reference maps, so a copy
//!   that the collector does not know about is never read.
//! - **The checker trusts nothing.** It runs the result symbolically, and makes each unlisted reference stale at each
//!   safepoint.
//!
//! This crate is internal to goblet: its API changes without notice.

/// Declares an index into one of the flat arrays.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    };
}

mod allocation;
mod allocator;
mod bottom_up;
mod cfg;
mod checker;
mod display;
mod function;
mod linear_scan;
mod liveness;
mod machine;
pub mod operand;
mod parallel_move;
mod plan;
mod policy;
mod slots;
mod statistics;
mod stores;
mod traces;

pub use allocation::{Allocation, Edit, ReferenceMap};
pub use allocator::Allocator;
pub use checker::{CheckError, check, validate};
pub use function::{Block, Effects, Exit, Function, Inst, Kind, Value};
pub use machine::{Class, Location, Register, RegisterSet, Slot};
pub use operand::{Constraint, Operand, Role};
pub use policy::{Options, Policy, Strategy};
pub use statistics::{EditCounts, Phase, PhaseTotals, Statistics};

/// Refills a table for a new function, keeping its memory.
fn reset<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}

#[cold]
fn too_few_registers(inst: Inst) -> ! {
    panic!("{inst:?} needs more registers than are allocatable")
}
