//! The driver: the phases in their order.

use std::time::Instant;

use crate::allocation::InstAllocation;
use crate::cfg::Cfg;
use crate::function::Span;
use crate::linear_scan::LinearScan;
use crate::liveness::Liveness;
use crate::parallel_move::{Move, Sequencer};
use crate::plan::{Context, Place, Plan, Point, Transfer};
use crate::slots::SlotAssigner;
use crate::stores::StorePlacer;
use crate::traces::TraceBuilder;
use crate::{Allocation, Function, Location, Options, Phase, RegisterSet, Statistics, Strategy, bottom_up, reset};

/// Allocates one function after another, reusing its memory.
#[derive(Default)]
pub struct Allocator {
    cfg: Cfg,
    liveness: Liveness,
    traces: TraceBuilder,
    linear_scan: LinearScan,
    plan: Plan,
    stores: StorePlacer,
    slots: SlotAssigner,
    sequencer: Sequencer,
    output: Allocation,
    statistics: Statistics,
}

impl Allocator {
    /// # Panics
    ///
    /// May panic if the function breaks the input rules, which [`validate`](crate::validate) tells.
    pub fn allocate(&mut self, function: &Function, options: &Options) -> &Allocation {
        let Self { cfg, liveness, traces, linear_scan, plan, stores, slots, sequencer, output, statistics } = self;
        let mut meter = Meter { statistics, since: options.timed.then(Instant::now), transfers: 0 };
        plan.start(function);
        cfg.compute(function);
        meter.end(Phase::ControlFlow, function, plan);
        liveness.compute(function, cfg, options.allocatable);
        meter.end(Phase::Liveness, function, plan);
        let cx = Context { function, cfg, liveness, allocatable: options.allocatable };

        output.blocks.clear();
        output.traces.clear();
        traces.start(function);
        let mut start = 0;
        while traces.next(function, cfg, &mut output.blocks) {
            let strategy = options.policy.choose(cx, &output.blocks[start..]);
            output.traces.push((Span { start: start as u32, end: output.blocks.len() as u32 }, strategy));
            start = output.blocks.len();
        }
        meter.end(Phase::Traces, function, plan);

        let mut scan_is_ready = false;
        for (trace, strategy) in output.traces() {
            match strategy {
                Strategy::Trivial => {
                    let registers = plan.inherited(cx, trace[0]);
                    plan.set_entry(trace[0], &registers);
                    plan.set_exit(trace[0], &registers);
                }
                Strategy::BottomUp => bottom_up::allocate(cx, plan, trace),
                Strategy::LinearScan => {
                    if !std::mem::replace(&mut scan_is_ready, true) {
                        linear_scan.start(cx);
                    }
                    linear_scan.allocate(cx, plan, trace);
                }
            }
            meter.statistics.count_trace(strategy, trace.len());
            meter.end(Phase::Allocate(strategy), function, plan);
        }

        for &from in cfg.postorder() {
            for &to in function.successors(from).iter().filter(|&&to| function.landing(from) != Some(to)) {
                plan.resolve_edge(cx, from, to);
            }
        }
        meter.end(Phase::Edges, function, plan);
        stores.run(cx, plan);
        meter.end(Phase::Stores, function, plan);
        slots.run(cx, plan);
        meter.end(Phase::Slots, function, plan);
        write_output(cx, plan, slots, sequencer, output);
        meter.end(Phase::Output, function, plan);
        statistics.count_function(function, output);
        output
    }

    /// What [`Self::allocate`] returned last.
    pub fn allocation(&self) -> &Allocation {
        &self.output
    }

    /// Totals over every function that this allocator has allocated.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }
}

/// Charges time and new moves to the phase that just ended.
struct Meter<'a> {
    statistics: &'a mut Statistics,
    since: Option<Instant>,
    transfers: usize,
}

impl Meter<'_> {
    fn end(&mut self, phase: Phase, function: &Function, plan: &Plan) {
        let totals = self.statistics.phase_mut(phase);
        if let Some(since) = &mut self.since {
            let now = Instant::now();
            totals.time += now - std::mem::replace(since, now);
        }
        for transfer in plan.transfers.iter().skip(self.transfers) {
            let is_constant = transfer.from.is_none() && function.is_constant(transfer.value);
            totals.edits.count(is_constant, transfer.from.is_some(), matches!(transfer.to, Place::Register(_)));
        }
        self.transfers = plan.transfers.len();
    }
}

fn write_output(
    cx: Context<'_>,
    plan: &mut Plan,
    slots: &SlotAssigner,
    sequencer: &mut Sequencer,
    output: &mut Allocation,
) {
    let function = cx.function;
    std::mem::swap(&mut output.locations, &mut plan.locations);
    reset(&mut output.insts, function.inst_count(), InstAllocation::default());
    for (inst, &registers) in output.insts.iter_mut().zip(&plan.reference_registers) {
        inst.reference_registers = registers;
    }
    output.reference_slots.clear();
    for map in slots.references().chunk_by(|a, b| a.0 == b.0) {
        let start = output.reference_slots.len() as u32;
        output.reference_slots.extend(map.iter().map(|&(_, slot)| slot));
        output.insts[map[0].0.index()].reference_slots = Span { start, end: start + map.len() as u32 };
    }

    let locate = |&Transfer { value, from, to, .. }: &Transfer| {
        let from = match from {
            Some(register) => Location::Register(register),
            None if function.is_constant(value) => Location::Constant,
            None => Location::Slot(slots.slot(value)),
        };
        let to = match to {
            Place::Register(register) => Location::Register(register),
            Place::Home(owner) => Location::Slot(slots.slot(owner)),
        };
        Move { value, from, to }
    };
    plan.transfers.sort_unstable_by_key(|transfer| transfer.point);
    sequencer.start(slots.count());
    output.edits.clear();
    for transfers in plan.transfers.chunk_by(|a, b| a.point.inst() == b.point.inst()) {
        let start = output.edits.len() as u32;
        for parallel in transfers.chunk_by(|a, b| a.point == b.point) {
            let idle = idle_registers(cx, plan, parallel[0].point);
            sequencer.sequence(function, parallel.iter().map(locate), idle, &mut output.edits);
        }
        output.insts[transfers[0].point.inst().index()].edits = Span { start, end: output.edits.len() as u32 };
    }
    output.slot_count = sequencer.slot_count();
}

/// Registers that can relay a move from memory to memory. Only the arguments of a jump move that way.
fn idle_registers(cx: Context<'_>, plan: &Plan, point: Point) -> RegisterSet {
    let block = cx.liveness.block_of(point.inst());
    match cx.function.jump_target(block) {
        Some(target) if point == Point::departure(cx.function.last_inst(block)) => {
            cx.allocatable - plan.exit(block).occupied() - plan.entry(target).occupied()
        }
        _ => RegisterSet::EMPTY,
    }
}
