//! Partial escape analysis, with scalar replacement, lock elision and box elimination, for Java and Truffle alike.
//!
//! The pass is a copy of the graph in which a new object is *virtual*: a `Constant::Virtual`, whose fields are values
//! that the pass carries along each path. So what is read from it folds as the copy goes, and its monitor is not taken.
//! The object is *materialized* on the paths where it escapes. A frame state is no escape: it describes the object, and
//! the runtime allocates and locks it if the frame deoptimizes.
//!
//! ```text
//! v1: ref = new class#1
//! store i32 field object+8 v1, v0
//! monitor_enter v1                      =>
//! v2: int = load i32 field object+8 v1
//! runtime Deoptimize @1:0{v2; ; v1}             runtime Deoptimize @1:0{v0; ; virtual#1} where virtual#1 = class#1 (+8 v0)
//! ```
//!
//! `candidates` chooses the allocations and block parameters that are worth it, `virtualize` makes the copy, `merges`
//! joins the objects of several edges, and `materialize` allocates. A copy is optimistic about loops and about its
//! choice, and is made again with what it has learned if it was wrong. What is read from a virtual object is known
//! only after a copy, so nested objects can take a round each.
//!
//! - **No program can tell by `==`.** An object is materialized at most once on a path, and objects merge into one
//!   only if nothing else names them. An `Op::Box` and an `Op::BoxVector` have no identity, and are exempt.
//! - **A moved allocation has no handler for `OutOfMemoryError`,** so it stays out of `try` blocks: see
//!   [`materialize::Place`]. Hence nothing is materialized while a monitor is held, an elided lock stays elided until
//!   it is released, and compiled code never has to reorder the lock stack.
//! - **A lock in a frame state is elided exactly if it is a `Constant::Virtual`.** That includes the locks of a real
//!   object that no other thread can see, which `confinement` finds.
//!
//! It assumes that only the graph's own uses can reach a new object, which is why a finalizable one is no `Op::New`,
//! that a slot holds a reference only if it was stored as one, and that nothing else names a borrowed object.

mod candidates;
mod confinement;
mod liveness;
mod materialize;
mod merges;
mod objects;
mod virtualize;

use self::candidates::Candidates;
use self::liveness::Liveness;
use self::merges::Plans;
use self::virtualize::{Attempt, Virtualizer};
use super::copy;
use crate::ir::Graph;
use crate::vm::Vm;

const MAX_ROUNDS: usize = 7;
/// After this many failed attempts in one round, nothing stays virtual across the header of a loop.
const MAX_ATTEMPTS: usize = 12;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    // Specialized code has its rounds in the list of passes, with others between them.
    let is_specialized = vm.specialization().is_some();
    for _ in 0..if is_specialized { 1 } else { MAX_ROUNDS } {
        let Some(Attempt { graph: copy, has_gained, .. }) = round(graph, vm) else { return };
        *graph = copy;
        if is_specialized || !graph.has_cycle() {
            super::params::run(graph, vm);
            super::dead_code::run(graph, vm);
        } else {
            // The copy knew no stamps of the fields that loops now carry, and took the stores to them for effects.
            super::reoptimize(graph, vm);
        }
        if !has_gained {
            return;
        }
    }
}

/// `None` if there is nothing to gain.
fn round(graph: &mut Graph, vm: &dyn Vm) -> Option<Attempt> {
    let (allocations, locked) = (candidates::allocations(graph, vm), confinement::locked_allocations(graph));
    if allocations.is_empty() && locked.is_empty() {
        return None;
    }
    let cfg = copy::prepare(graph);
    let liveness = Liveness::new(graph, &cfg);
    let mut candidates = Candidates::new(graph, vm, &liveness, &allocations);
    let mut plans = None;
    for attempts in 1.. {
        // Last of all, since an object that a virtual one holds counts as escaping.
        let mut consulted = Vec::new();
        let confined =
            if candidates.is_empty() { confinement::select(graph, vm, &locked, &mut consulted) } else { Vec::new() };
        if candidates.is_empty() && confined.is_empty() {
            break;
        }
        let plans = plans.get_or_insert_with(|| Plans::new(graph, &cfg, &candidates));
        plans.is_cautious = attempts > MAX_ATTEMPTS;
        let mut attempt = Virtualizer::new(&candidates, &liveness, &confined, plans).run(vm);
        if attempt.fits_loops && attempt.mistakes.is_empty() {
            attempt.graph.consulted.extend(consulted);
            return Some(attempt);
        }
        if attempts > MAX_ATTEMPTS && !attempt.mistakes.is_empty() {
            break;
        }
        candidates.reject(&attempt.mistakes);
    }
    None
}
