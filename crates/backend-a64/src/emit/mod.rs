//! Encodes an allocated program. This file lays out the method: frame, blocks, slow paths, then data.

mod control;
mod data;
mod moves;

use abi::frame;
use asm_a64::{Encoder, Label, Op, TooFar};
use backend::{Flow, Index, Recorder};
use compiler::ir::Graph;
use compiler::record::{Record, Symbol};
use regalloc::{Allocation, Block, Location};
use target::Target;

use self::control::SlowPoll;
use crate::lir::{Form, Inst, Program};

/// Processors fetch at least this much at once.
const LOOP_ALIGNMENT: u32 = 16;

pub(super) fn run(
    graph: &Graph,
    target: Target,
    program: &Program,
    allocation: &Allocation,
    tests_bits: bool,
) -> Result<Record, TooFar> {
    let (blocks, slots) = (program.function.block_count(), program.slot_bytes(allocation));
    let catches = (0..blocks).any(|block| program.function.landing(Block::new(block)).is_some());
    let mut code = Encoder::with_capacity(2 * program.insts.len());
    let emitter = Emitter {
        graph,
        target,
        program,
        allocation,
        flow: &Flow::new(program, allocation),
        frame_size: if program.calls || catches || slots > 0 { frame::aligned(slots) } else { 0 },
        tests_bits,
        labels: (0..blocks).map(|_| code.label()).collect(),
        code,
        current: Block::ENTRY,
        next: None,
        locations: &[],
        recorder: Recorder::new(graph, blocks),
        polls: Vec::new(),
        data: Vec::new(),
    };
    emitter.method()
}

/// What lies behind the code.
#[derive(PartialEq)]
enum Datum {
    Bytes(Vec<u8>),
    /// With its addend.
    Symbol(Symbol, i32),
    Table(Vec<Label>),
}

struct Emitter<'a> {
    graph: &'a Graph,
    target: Target,
    program: &'a Program,
    allocation: &'a Allocation,
    flow: &'a Flow,
    frame_size: u32,
    tests_bits: bool,
    code: Encoder,
    /// By block.
    labels: Vec<Label>,
    current: Block,
    /// The block that the current one falls into.
    next: Option<Block>,
    /// Those of the current instruction's operands.
    locations: &'a [Location],
    recorder: Recorder<'a, u32, Label>,
    polls: Vec<SlowPoll>,
    data: Vec<(Datum, Label)>,
}

impl Emitter<'_> {
    fn method(mut self) -> Result<Record, TooFar> {
        self.enter_frame(self.frame_size);
        for (position, &block) in self.flow.order.iter().enumerate() {
            (self.current, self.next) = (block, self.flow.order.get(position + 1).copied());
            if position == 1 && self.flow.has_backward_jump && self.code.size() == 0 {
                // A frame that is past the entry must never come back to an instruction that may have been replaced.
                self.code.put(Op::NOP);
            }
            if self.graph.is_hot && self.flow.loop_size(block).is_some() {
                self.code.align(LOOP_ALIGNMENT);
            }
            self.code.bind(self.labels[block.index()]);
            self.recorder.start_block(self.code.size(), block);
            self.block(block);
        }
        // If the last call never returns, its return address must still lie within the method.
        self.code.put(Op::BRK);
        self.slow_polls();
        let deoptimization_entry = self.program.deoptimizes_lazily.then(|| self.deoptimization_entry());
        self.place_data();

        let (code, record) = (self.code.finish()?, self.recorder.finish(|it| it, |it| self.code.offset_of(it)));
        Ok(Record { target: self.target, frame_size: self.frame_size, deoptimization_entry, code, ..record })
    }

    fn block(&mut self, block: Block) {
        let function = &self.program.function;
        let last = function.insts(block).next_back();
        for id in function.insts(block) {
            self.allocation.edits_before(id).iter().for_each(|&edit| self.edit(edit));
            self.locations = self.allocation.locations(function, id);
            let pad = function.landing(block).filter(|_| Some(id) == last).map(|landing| self.label(landing));
            match self.program.insts[id.index()] {
                Inst::Call { callee, node, fetch } => self.call(id, callee, node, fetch, pad),
                Inst::Poll { call, node } => self.poll(id, call, node, pad),
                Inst::Jump(target) => self.jump_or_copy(target),
                Inst::Branch { test, targets } => self.branch(test, targets),
                Inst::Switch(cases) => self.switch(cases, function.successors(block)),
                Inst::Return => self.leave(),
                inst => self.instruction(inst),
            }
            if pad.is_some() {
                self.jump(function.successors(block)[0]);
            }
        }
        self.recorder.end_block(function.successors(block).iter().map(|&it| self.flow.destination(it)));
    }

    fn enter_frame(&mut self, size: u32) {
        if size > 0 {
            self.code.enter_frame(size);
        }
        self.recorder.frame_size(self.code.mark(), size);
    }

    fn leave(&mut self) {
        if self.frame_size > 0 {
            self.code.leave_frame(self.frame_size);
        }
        self.recorder.frame_size(self.code.size(), 0);
        self.code.put(Op::RET);
        self.recorder.frame_size(self.code.size(), self.frame_size);
    }

    fn datum(&mut self, datum: Datum) -> Label {
        let known = self.data.iter().find(|it| it.0 == datum).map(|it| it.1);
        known.unwrap_or_else(|| self.data.push_mut((datum, self.code.label())).1)
    }

    fn place_data(&mut self) {
        // With the largest first, each is aligned as far as the code is.
        let alignment = |it: &Datum| if let Datum::Bytes(bytes) = it { bytes.len().min(16) as u32 } else { 4 };
        self.data.sort_by_key(|it| std::cmp::Reverse(alignment(&it.0)));
        for (datum, label) in &self.data {
            self.code.align(alignment(datum));
            self.code.bind(*label);
            match *datum {
                Datum::Bytes(ref bytes) => self.code.data(bytes),
                Datum::Table(ref targets) => targets.iter().for_each(|&target| self.code.table_entry(*label, target)),
                Datum::Symbol(symbol, addend) => {
                    self.recorder.relocate(self.code.size(), symbol, addend);
                    self.code.data(&[0; 4]);
                }
            }
        }
    }

    fn label(&self, block: Block) -> Label {
        self.labels[self.flow.destination(block).index()]
    }

    fn register(&self, operand: Index) -> u8 {
        self.locations[usize::from(operand)].register().expect("the operand is in a register").number()
    }

    fn register_or_zero(&self, operand: Option<Index>) -> u8 {
        operand.map_or(asm_a64::reg::ZR, |operand| self.register(operand))
    }

    fn form(&mut self, Form { op, fields }: Form) {
        let [d, n, m, a] = fields.map(|field| field.map_or(0, |operand| self.register(operand)));
        self.code.put(op.d(d).n(n).m(m).a(a));
    }
}
