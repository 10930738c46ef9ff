//! The young collection: copies what is live in eden and the survivor space to the spare survivor space or, when it is
//! old enough, to the old generation.
//!
//! It starts on one thread, with no atomic instruction. Only once that has copied enough to pay for more threads do
//! they join, so no prediction can go wrong.

mod buffer;
mod copier;
mod parallel;

use std::ops::Range;

use self::buffer::Destination;
use self::copier::{Copier, Work};
use crate::generational::cards::{self, CLEAN, DIRTY, REMEMBERED};
use crate::generational::references::{self, Discovery, Trace};
use crate::generational::space::Spaces;
use crate::generational::starts::ObjectStarts;
use crate::object::bits_of;
use crate::{MB, ObjRef, Roots, available_processors};

/// The steps (slots, or pieces of cards and arrays) done alone. They take a few times as long as starting a thread.
const SERIAL_STEPS: usize = 16 * 1024;
const MAX_WORKERS: usize = 8;
const YOUNG_BYTES_PER_WORKER: usize = 4 * MB;

pub(crate) struct Plan {
    pub(crate) starts: ObjectStarts,
    pub(crate) discovery: Discovery,
    pub(crate) tenuring_age: u32,
    pub(crate) survivor_capacity: usize,
    pub(crate) workers: Option<usize>,
}

pub(crate) struct Outcome {
    pub(crate) pending: Option<(ObjRef, ObjRef)>,
    pub(crate) copied: usize,
    /// The bytes that the survivor space held, and how many of them survived again.
    pub(crate) aged_before: usize,
    pub(crate) aged_after: usize,
}

/// What the threads of one collection share.
struct Evacuation<'a> {
    plan: &'a Plan,
    /// The references to eden and the occupied survivor space.
    condemned: Range<u32>,
    young_start: usize,
    survivor: Destination,
    old: Destination,
}

pub(crate) fn collect(spaces: &mut Spaces, plan: &Plan, roots: &mut dyn Roots) -> Outcome {
    let Spaces { old, eden, survivor, spare, .. } = *spaces;
    let evacuation = Evacuation {
        plan,
        condemned: bits_of(eden.start.min(survivor.start))..bits_of(eden.end.max(survivor.end)),
        young_start: old.end,
        survivor: Destination::new(spare.start..spare.start + plan.survivor_capacity, None),
        old: Destination::new(old.top..old.end, Some(plan.starts)),
    };

    // The cards are taken before anything is copied, so a card that copying dirties stays dirty.
    let mut work = Work::default();
    cards::take(spaces.image.clone(), DIRTY, REMEMBERED, &mut work.cards);
    cards::take(old.filled(), DIRTY, CLEAN, &mut work.cards);

    let mut copier = Copier::new(&evacuation, work);
    roots.strong(false, &mut |slot| *slot = copier.copy_root(*slot));
    if !copier.run::<false>(SERIAL_STEPS) {
        match worker_count(spaces, plan) {
            ..=1 => copier.finish(),
            workers => parallel::finish(&mut copier, workers),
        }
    }
    let pending = references::process(&mut copier, plan.discovery.layout);
    roots.weak(false, &mut |slot| *slot = copier.survivor(*slot).unwrap_or(0));
    let aged_after = copier.retire().aged_bytes;

    spaces.old.top = evacuation.old.top();
    spaces.spare.top = evacuation.survivor.top();
    spaces.eden.empty();
    spaces.survivor.empty();
    std::mem::swap(&mut spaces.survivor, &mut spaces.spare);
    Outcome { pending, copied: spaces.used() - old.used(), aged_before: survivor.used(), aged_after }
}

fn worker_count(spaces: &Spaces, plan: &Plan) -> usize {
    let default = || available_processors().min(MAX_WORKERS).min(2 + spaces.young_used() / YOUNG_BYTES_PER_WORKER);
    let workers = plan.workers.unwrap_or_else(default);
    // Threads leave gaps: the ends of their buffers, and at worst a copy each of an object that they race for.
    let worst_case = workers.saturating_mul(spaces.young_used() + MB);
    if worst_case <= spaces.old.end - spaces.old.top { workers } else { 1 }
}
