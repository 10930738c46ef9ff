//! Places the stores that put values into their slots.
//!
//! An SSA value never changes, so one store serves every loss that it dominates. For each value:
//!
//! 1. Each loss moves up to its coldest dominator within the value's scope. That takes stores out of loops.
//! 2. A loss that is dominated by another, or by a read of the slot, needs no store.
//! 3. If the stores that remain run as often as the definition, one store at the definition replaces them.
//!
//! So a value is stored at most as often as it is defined, and a hot path pays nothing for a cold path's loss.

use crate::liveness::Definition;
use crate::plan::{Context, Loss, Place, Plan, Point, Transfer};
use crate::{Block, Inst, Register, Value, reset};

/// A point after which a value is in its slot.
#[derive(Clone, Copy)]
struct Event {
    value: Value,
    block: Block,
    point: Point,
    /// The register to store, or none if the slot is read here and so must be valid already.
    store: Option<Register>,
}

#[derive(Default)]
pub(crate) struct StorePlacer {
    /// By block: its nearest dominator that runs less often.
    colder: Vec<Option<Block>>,
    events: Vec<Event>,
    needed: Vec<Event>,
}

impl StorePlacer {
    pub(crate) fn run(&mut self, cx: Context<'_>, plan: &mut Plan) {
        if plan.losses.is_empty() {
            return;
        }
        self.find_colder_dominators(cx);
        self.events.clear();
        for &loss in &plan.losses {
            self.events.extend(self.hoist(cx, plan, loss));
        }
        let reloads = plan.transfers.iter().filter(|transfer| transfer.from.is_none());
        let reads = (reloads.map(|transfer| (transfer.value, transfer.point)))
            .chain(plan.slot_operands.iter().map(|operand| (operand.value, operand.time.point())))
            .filter(|&(value, _)| !cx.function.is_constant(value));
        self.events.extend(reads.map(|(value, point)| {
            let block = cx.liveness.block_of(point.inst());
            Event { value, block, point, store: None }
        }));
        self.events.sort_unstable_by_key(|event| (event.value, cx.cfg.preorder(event.block), event.point));

        for events in self.events.chunk_by(|a, b| a.value == b.value) {
            self.needed.clear();
            let mut cover: Option<Block> = None;
            for event in events {
                if cover.is_none_or(|cover| !cx.cfg.dominates(cover, event.block)) {
                    cover = Some(event.block);
                    self.needed.extend(event.store.map(|_| event));
                }
            }
            if !self.needed.is_empty() {
                store_cheapest(cx, plan, &self.needed);
            }
        }
    }

    fn find_colder_dominators(&mut self, cx: Context<'_>) {
        reset(&mut self.colder, cx.function.block_count(), None);
        for &block in cx.cfg.postorder().iter().rev() {
            let mut candidate = cx.cfg.dominator(block);
            while let Some(above) = candidate
                && cx.function.frequency(above) >= cx.function.frequency(block)
            {
                candidate = self.colder[above.index()];
            }
            self.colder[block.index()] = candidate;
        }
    }

    /// Returns none if the value turns out to be in its slot already.
    fn hoist(&self, cx: Context<'_>, plan: &Plan, loss: Loss) -> Option<Event> {
        let Loss { point, value, register } = loss;
        let origin = defining_block(cx, value);
        let start = cx.liveness.block_of(point.inst());
        let mut block = start;
        while let Some(above) = self.colder[block.index()]
            && above != origin
            && cx.cfg.dominates(origin, above)
        {
            block = above;
        }
        if block == start {
            return Some(Event { value, block, point, store: Some(register) });
        }
        let register = plan.entry(block).find(value)?;
        Some(Event { value, block, point: Point::setup(cx.function.first_inst(block)), store: Some(register) })
    }
}

fn defining_block(cx: Context<'_>, value: Value) -> Block {
    match cx.liveness.definition(value) {
        Definition::Param { block, .. } => block,
        Definition::Operand { inst, .. } => cx.liveness.block_of(inst),
        Definition::None => panic!("{value:?} is used but never defined"),
    }
}

/// Adds the stores of `needed`, or one at their value's definition.
fn store_cheapest(cx: Context<'_>, plan: &mut Plan, needed: &[Event]) {
    /// Frequencies that should add up to that of the definition may fall short by rounding.
    const TOLERANCE: f32 = 0.999;
    let function = cx.function;
    let value = needed[0].value;
    let origin = defining_block(cx, value);
    let store = |point, from| Transfer { point, value, from, to: Place::Home(value) };
    let (from, next) = match cx.liveness.definition(value) {
        Definition::Operand { inst, index } => (
            plan.locations[function.operand_range(inst).start + index as usize].register(),
            (inst != function.last_inst(origin)).then(|| Inst::new(inst.index() + 1)),
        ),
        _ => (plan.entry(origin).find(value), Some(function.first_inst(origin))),
    };
    if from.is_none() {
        // A parameter that starts in its slot stays there.
        return;
    }
    let cost: f32 = needed.iter().map(|event| function.frequency(event.block)).sum();
    if cost < function.frequency(origin) * TOLERANCE {
        plan.transfers.extend(needed.iter().map(|event| store(event.point, event.store)));
    } else if let Some(next) = next {
        plan.transfers.push(store(Point::setup(next), from));
    } else {
        let successors = function.successors(origin).iter().filter(|&&next| function.landing(origin) != Some(next));
        plan.transfers.extend(successors.map(|&next| store(Point::arrival(function.first_inst(next)), from)));
    }
}
