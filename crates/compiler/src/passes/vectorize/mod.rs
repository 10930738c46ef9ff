//! Runs most iterations of a simple loop over arrays or native memory on vectors.
//!
//! ```text
//!                                           count = the iterations that pass every test
//! for (i = from; i < to; i++)       =>      for (k = 0; k != count; k += 8)
//!     a[i] += b[i];                             a[from + k, 8 lanes] += b[from + k, 8 lanes];
//!                                           for (i = from + count; i < to; i++)
//!                                               a[i] += b[i];
//! ```
//!
//! The loop itself stays as it is and does the rest, so whatever throws or deoptimizes does so where it always did.
//! It must be one path, on which each test compares an induction variable with an invariant.
//!
//! 1. `streams` finds how each access moves through memory, and which two must be tested for overlap.
//! 2. `plan` finds the operations on lanes that give each stored value and each reduction.
//! 3. `emit` writes the tests and the vector loop.
//!
//! A loop that does the same to several neighbouring elements in each iteration is handled as in superword-level
//! parallelism: the values that go in neighbouring lanes form a *pack*. In other loops a pack has one value.
//!
//! The vector loop is strip-mined. It assumes that no safepoint comes between taking the arrays' addresses and the end
//! of a strip, and that arrays of different types are different arrays. All other overlaps are tested when the code
//! runs.

mod emit;
mod plan;
mod streams;

use smallvec::SmallVec;

use self::plan::Plan;
use super::strips::Strips;
use crate::cfg::Cfg;
use crate::ir::{Graph, Value};
use crate::loops::{self, Preheader};
use crate::vm::Vm;

/// A loop that mostly ends within its first two vectors is better off with shorter ones, or with none.
const MAX_CHANCE_IN_A_VECTOR: f32 = 0.5;
const MIN_LANES: u32 = 4;

type Pack = SmallVec<[Value; 4]>;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    let vector_size = vm.target().processor().vector_size;
    if vector_size == 0 || !graph.has_cycle() {
        return;
    }
    let (cfg, mut has_changed) = (Cfg::new(graph), false);
    for it in loops::innermost(&cfg) {
        let Some((entry, latch)) = it.only_entry().zip(it.only_latch()) else { continue };
        let Some(plan) = Plan::new(graph, &it, latch) else { continue };
        let worthwhile = (MAX_CHANCE_IN_A_VECTOR / it.exit_probability(graph)) as u32;
        let lanes = 1 << (vector_size >> plan.widest_lane()).min(worthwhile.saturating_mul(plan.width)).max(1).ilog2();
        if lanes < MIN_LANES.max(plan.width) || plan.always_overlaps(lanes) {
            continue;
        }
        // A vector takes about as long as one iteration of the loop.
        let Some(length) = it.strip_length(graph).map(|vectors| vectors as u32 * (lanes / plan.width)) else {
            continue;
        };
        let strips = if it.is_short(graph) {
            None
        } else {
            let Some(strips) = Strips::begin(graph, &it, entry) else { continue };
            Some(strips)
        };
        let code = Preheader::new(graph, &it, &plan.inductions, strips.as_ref().map_or(entry, |strips| strips.header));
        emit::run(code, &plan, lanes, length as i32, it.header, strips);
        has_changed = true;
    }
    if has_changed {
        crate::cfg::list_blocks(graph);
        super::reoptimize(graph, vm);
    }
}
