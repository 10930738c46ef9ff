//! Encodes an allocated program. This file lays out the method: frame, blocks, slow paths, then data.

mod control;
mod data;

mod vector;

use abi::frame::{self, SLOT_SIZE};
use backend::{Flow, Recorder};
use compiler::ir::{self, Graph};
use compiler::record::{Record, Symbol};
use regalloc::{Allocation, Block, Location};
use target::Target;

use self::vector::Vectors;
use super::lir::{Base, Immediate, Index, Inst, Place, Program, Source};
use asm_x64::encoder::{self, Address, Alu, Encoder, Flags, Gpr, Label, Length, Mark, Rm, Width, Xmm};

const LOOP_ALIGNMENT: u8 = 16;
const MAX_LOOP_PADDING: u8 = 10;
/// A short loop that lies across two of these takes up to twice as long. The JIT's code starts at one.
const CACHE_LINE: usize = 64;
/// An estimate, in bytes.
const INSTRUCTION_SIZE: usize = 6;

pub(super) fn run(graph: &Graph, target: Target, program: &Program, allocation: &Allocation) -> Record {
    let vectors = Vectors::new(program, allocation);
    let slots = program.slot_bytes(allocation);
    let frame_size = if program.calls { frame::aligned(slots) } else { slots };
    let mut code = Encoder::with_capacity(6 * program.insts.len());
    if vectors.as_ref().is_some_and(|vectors| vectors.length > Length::Xmm) {
        code.prefer_vex();
    }
    let labels = (0..program.function.block_count()).map(|_| code.label()).collect();
    let flow = &Flow::new(program, allocation);
    let emitter = Emitter {
        graph,
        target,
        program,
        allocation,
        flow,
        vectors,
        frame_size,
        code,
        labels,
        next: None,
        current: Block::ENTRY,
        locations: &[],
        recorder: Recorder::new(graph, program.function.block_count()),
        polls: Vec::new(),
        detours: Vec::new(),
        tables: Vec::new(),
        literals: Vec::new(),
    };
    emitter.method()
}

/// The out-of-line half of a poll.
struct SlowPoll {
    entry: Label,
    resume: Label,
    call: abi::RuntimeCall,
    node: ir::Value,
    inst: regalloc::Inst,
    landing_pad: Option<Label>,
}

/// The rare case of one instruction, which is out of line so that the common case takes no jump.
struct Detour {
    entry: Label,
    resume: Label,
    emit: Box<dyn FnOnce(&mut Encoder)>,
}

struct Emitter<'a> {
    graph: &'a Graph,
    target: Target,
    program: &'a Program,
    allocation: &'a Allocation,
    flow: &'a Flow,
    vectors: Option<Vectors>,
    frame_size: u32,
    code: Encoder,
    /// By block.
    labels: Vec<Label>,
    /// The block that the current one falls into.
    next: Option<Block>,
    current: Block,
    /// Those of the current instruction's operands.
    locations: &'a [Location],
    recorder: Recorder<'a, Mark, Label>,
    polls: Vec<SlowPoll>,
    detours: Vec<Detour>,
    tables: Vec<(Label, Vec<Label>)>,
    literals: Vec<(Vec<u8>, Label)>,
}

impl Emitter<'_> {
    fn method(mut self) -> Record {
        self.enter_frame();
        for (position, &block) in self.flow.order.iter().enumerate() {
            self.next = self.flow.order.get(position + 1).copied();
            self.current = block;
            if position == 1 && self.flow.has_backward_jump {
                // A frame that is past the entry must never come back to bytes that may have been replaced.
                self.code.nops(self.target.code().forwarding_jump.len().saturating_sub(self.code.least_size()));
            }
            if let Some(instructions) = self.flow.loop_size(block) {
                self.code.align(LOOP_ALIGNMENT, MAX_LOOP_PADDING);
                if let size @ 1..CACHE_LINE = INSTRUCTION_SIZE * instructions
                    && self.graph.is_hot
                {
                    self.code.align(CACHE_LINE as u8, size as u8);
                }
            }
            self.code.bind(self.labels[block.index()]);
            self.recorder.start_block(self.code.mark(), block);
            self.block(block);
        }
        // If the last call never returns, its return address must still lie within the method.
        self.code.trap();
        self.slow_polls();
        for Detour { entry, resume, emit } in std::mem::take(&mut self.detours) {
            self.code.bind(entry);
            emit(&mut self.code);
            self.code.jump(resume);
        }
        let entry = self.program.deoptimizes_lazily.then(|| self.deoptimization_entry());
        self.constants();

        let code = self.code.finish();
        let record = self.recorder.finish(|mark| code.offset(mark), |label| code.offset_of(label));
        let deoptimization_entry = entry.map(|entry| code.offset_of(entry));
        Record { target: self.target, frame_size: self.frame_size, deoptimization_entry, code: code.bytes, ..record }
    }

    fn block(&mut self, block: Block) {
        let function = &self.program.function;
        let mut insts = function.insts(block);
        while let Some(id) = insts.next() {
            self.allocation.edits_before(id).iter().for_each(|&edit| self.edit(edit));
            self.locations = self.allocation.locations(function, id);
            let landing = function.landing(block).filter(|_| insts.len() == 0);
            let landing_pad = landing.map(|landing| self.label(landing));
            match self.program.insts[id.index()] {
                Inst::Call { callee, node, fetch } => self.call(id, callee, node, fetch, landing_pad),
                Inst::CallC => self.code.call_indirect(Gpr::RAX),
                Inst::Poll { call, node } => self.poll(id, call, node, landing_pad),
                Inst::Jump(target) => self.jump_or_copy(target),
                Inst::Branch { test, targets } => self.branch(test, targets),
                Inst::Switch(cases) => self.switch(cases, function.successors(block)),
                Inst::Return => {
                    self.end_wide_vectors(id);
                    self.leave_frame();
                }
                ref inst => self.instruction(inst),
            }
            if landing.is_some() {
                self.jump(function.successors(block)[0]);
            }
        }
        self.recorder.end_block(function.successors(block).iter().map(|&it| self.flow.destination(it)));
    }

    /// Runs what `emit` writes if the condition holds. Returns the label at which that goes on, to be bound.
    fn detour(&mut self, condition: Flags, emit: impl FnOnce(&mut Encoder) + 'static) -> Label {
        let (entry, resume) = (self.code.label(), self.code.label());
        self.code.jump_if(condition, entry);
        self.detours.push(Detour { entry, resume, emit: Box::new(emit) });
        resume
    }

    fn enter_frame(&mut self) {
        match self.frame_size {
            0 => {}
            SLOT_SIZE => self.code.push(Gpr::RAX),
            size => self.code.alu_immediate(Alu::Sub, Width::Qword, Gpr::RSP, size as i32),
        }
        self.recorder.frame_size(self.code.mark(), self.frame_size);
    }

    fn leave_frame(&mut self) {
        match self.frame_size {
            0 => {}
            SLOT_SIZE => self.code.pop(Gpr::RCX),
            size => self.code.alu_immediate(Alu::Add, Width::Qword, Gpr::RSP, size as i32),
        }
        self.recorder.frame_size(self.code.mark(), 0);
        self.code.ret();
        self.recorder.frame_size(self.code.mark(), self.frame_size);
    }

    fn constants(&mut self) {
        // With the largest first, each is aligned as far as the code is.
        self.literals.sort_by_key(|literal| std::cmp::Reverse(literal.0.len()));
        if let Some(alignment) = self.literals.first().map(|it| it.0.len()).or(self.tables.first().map(|_| 8)) {
            let alignment = alignment.min(LOOP_ALIGNMENT.into()) as u8;
            self.code.align(alignment, alignment - 1);
        }
        for (bytes, label) in &self.literals {
            self.code.bind(*label);
            self.code.data(bytes);
        }
        for (table, targets) in &self.tables {
            self.code.bind(*table);
            targets.iter().for_each(|&target| self.code.table_entry(*table, target));
        }
    }

    fn label(&self, block: Block) -> Label {
        self.labels[self.flow.destination(block).index()]
    }

    fn literal(&mut self, bytes: &[u8]) -> Label {
        self.literals.iter().find(|literal| literal.0 == bytes).map(|literal| literal.1).unwrap_or_else(|| {
            let label = self.code.label();
            self.literals.push((bytes.into(), label));
            label
        })
    }

    fn gpr(&self, operand: Index) -> Gpr {
        Gpr(self.locations[usize::from(operand)].register().expect("the operand is in a register").number())
    }

    fn xmm(&self, operand: Index) -> Xmm {
        Xmm(self.gpr(operand).0)
    }

    /// The register's number, if the source is in one.
    fn register_of(&self, source: Source<Index>) -> Option<u8> {
        let Source::Value(operand) = source else { return None };
        Some(self.locations[usize::from(operand)].register()?.number())
    }

    fn address(&self, place: Place<Index>) -> Address {
        let Place { base, index, shift, displacement, relocation, .. } = place.map(|operand| self.gpr(operand));
        let base = match base {
            Base::Range => Gpr::BASE,
            Base::Thread => Gpr::THREAD,
            Base::Register(base) => base,
        };
        let relocated = relocation.is_some();
        Address { base: Some(base), index, shift, displacement: if relocated { 0 } else { displacement }, relocated }
    }

    /// Has `emit` write the one instruction that accesses `place`, and notes its fault and its relocation.
    fn access(&mut self, place: Place<Index>, emit: impl FnOnce(&mut Encoder, Address)) {
        if let Some(state) = place.null_check {
            self.recorder.null_check(self.code.mark(), state);
        }
        let address = self.address(place);
        emit(&mut self.code, address);
        if let Some(target) = place.relocation {
            self.recorder.relocate(self.code.last_displacement(), target, place.displacement);
        }
    }

    /// Has `emit` write the one instruction that reads `source`, which is not immediate.
    fn read(&mut self, source: Source<Index>, emit: impl FnOnce(&mut Encoder, Rm)) {
        let rm = match source {
            Source::Memory(place) => return self.access(place, |code, address| emit(code, address.into())),
            Source::Value(operand) => rm(self.locations[usize::from(operand)]),
            Source::Literal(bits) => self.literal(&bits.to_le_bytes()).into(),
            Source::Immediate(_) => unreachable!("the instruction has no immediate form"),
        };
        emit(&mut self.code, rm);
    }

    /// Has `emit` write an instruction that ends in `immediate`.
    fn with_immediate(&mut self, immediate: Immediate, emit: impl FnOnce(&mut Self, encoder::Immediate)) {
        match immediate {
            Immediate::Known(value) => emit(self, value.into()),
            Immediate::Relocated(target) => {
                emit(self, encoder::Immediate::Relocated);
                self.relocate(target);
            }
        }
    }

    /// Has the linker fill the last four bytes.
    fn relocate(&mut self, target: Symbol) {
        self.recorder.relocate(self.code.last_immediate(), target, 0);
    }
}

fn rm(location: Location) -> Rm {
    match location {
        Location::Register(register) => Rm::Register(register.number()),
        Location::Slot(slot) => slot_address(slot).into(),
        Location::Constant => unreachable!("only a value that is kept alive has no place"),
    }
}

fn slot_address(slot: regalloc::Slot) -> Address {
    Address::at(Gpr::RSP, (SLOT_SIZE * slot.index() as u32) as i32)
}
