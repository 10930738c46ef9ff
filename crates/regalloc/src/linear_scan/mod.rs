//! The linear scan strategy, for hot code.
//!
//! A trace is straight-line code, so the scan needs no interval lists: it walks forward with the contents of the
//! registers. A live range is split when its register is wanted and its next use is the furthest away, and the value
//! gets a second chance at that use.
//!
//! - [`lookahead`] first walks the trace backward, to learn which registers values will be wanted in.
//! - [`merge`] chooses the registers at merges and loop headers, which colder traces then have to match.
//! - [`step`] allocates one instruction.
//!
//! When a loop evicts a value that it has not used since its header, the value should not have entered the loop in a
//! register: the back edge would reload it for nothing. The scan then runs a second time, and splits such values ahead
//! of the loop.

mod lookahead;
mod merge;
mod step;

use std::ops::RangeInclusive;

use self::lookahead::Lookahead;
use crate::liveness::NextUse;
use crate::plan::{Context, Plan, RegisterFile};
use crate::{Block, Register, Value, reset};

/// The strategy's memory.
#[derive(Default)]
pub(crate) struct LinearScan {
    lookahead: Lookahead,
    /// By loop header: how often the loop makes a call.
    loop_calls: Vec<f32>,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    /// Values that loop headers at these positions of the trace keep out of registers.
    bans: Vec<(Value, RangeInclusive<u32>)>,
    candidates: Vec<merge::Candidate>,
    displaced: Vec<(Value, Tenancy)>,
}

/// What the scan knows about a value in a register.
#[derive(Clone, Copy)]
struct Tenancy {
    next_use: NextUse,
    /// If nothing has used the value since a loop header: the header's position in the trace, and the value's name there.
    idle_since: Option<(u32, Value)>,
}

impl Tenancy {
    fn until(next_use: NextUse) -> Self {
        Self { next_use, idle_since: None }
    }
}

/// One pass over a trace.
struct Scan<'a> {
    cx: Context<'a>,
    plan: &'a mut Plan,
    lookahead: &'a Lookahead,
    loop_calls: &'a [f32],
    buffers: &'a mut Buffers,
    trace: &'a [Block],
    /// The current block's position in the trace.
    position: u32,
    /// No value is in two registers.
    registers: RegisterFile,
    tenancies: [Tenancy; Register::COUNT],
}

impl LinearScan {
    pub(crate) fn start(&mut self, cx: Context<'_>) {
        let Context { function, cfg, .. } = cx;
        self.lookahead.start(function);
        reset(&mut self.loop_calls, function.block_count(), 0.0);
        // A header comes after the rest of its loop in the postorder.
        for &block in cfg.postorder().iter().filter(|&&block| cfg.loop_depth(block) > 0) {
            if function.insts(block).any(|inst| function.effects(inst).is_call(cx.allocatable)) {
                self.loop_calls[block.index()] += function.frequency(block);
            }
            if let Some(header) = cfg.enclosing_loop(block) {
                self.loop_calls[header.index()] += self.loop_calls[block.index()];
            }
        }
    }

    pub(crate) fn allocate(&mut self, cx: Context<'_>, plan: &mut Plan, trace: &[Block]) {
        self.lookahead.compute(cx, trace);
        self.buffers.bans.clear();
        let checkpoint = plan.checkpoint();
        self.scan(cx, plan, trace);
        if !self.buffers.bans.is_empty() {
            plan.roll_back(checkpoint, trace);
            self.scan(cx, plan, trace);
        }
    }

    fn scan(&mut self, cx: Context<'_>, plan: &mut Plan, trace: &[Block]) {
        let mut scan = Scan {
            registers: plan.inherited(cx, trace[0]),
            tenancies: [Tenancy::until(NextUse::DEAD); Register::COUNT],
            cx,
            plan,
            lookahead: &self.lookahead,
            loop_calls: &self.loop_calls,
            buffers: &mut self.buffers,
            trace,
            position: 0,
        };
        for &block in trace {
            scan.enter(block);
            scan.plan.set_entry(block, &scan.registers);
            for inst in cx.function.insts(block) {
                scan.step(block, inst);
            }
            scan.plan.set_exit(block, &scan.registers);
            scan.position += 1;
        }
    }
}

impl Scan<'_> {
    fn occupy(&mut self, register: Register, value: Value, tenancy: Tenancy) {
        self.registers.set(register, value);
        self.tenancies[register.index()] = tenancy;
    }

    /// Notes that a value lost its register, for the second pass.
    fn note_eviction(&mut self, tenancy: Tenancy) {
        let depth = |position: u32| self.cx.cfg.loop_depth(self.trace[position as usize]);
        if let Some((header, value)) = tenancy.idle_since
            && depth(self.position) >= depth(header)
        {
            self.buffers.bans.push((value, header..=self.position));
        }
    }
}
