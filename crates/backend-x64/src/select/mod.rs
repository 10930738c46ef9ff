//! Instruction selection. This file walks the graph, and has the forms of operands.

mod arithmetic;
mod call;
mod compare;
mod division;
mod memory;
mod vector;

use std::ops::{Deref, DerefMut};

use asm_x64::encoder::Gpr;
use backend::Selection;
use compiler::ir::{self, Constant, Exit, Graph, Op, Type};
use regalloc::{Class, Effects, Operand, Register, Value};
use smallvec::SmallVec;

use super::fold::Folding;
use super::lir::{Immediate, Index, Inst, Place, Source, Transform, length_of, width_of};

pub(super) fn run(selection: Selection<'_, Inst>) {
    let graph = selection.graph;
    let mut selector = Selector { selection, folding: Folding::plan(graph) };
    graph.layout.iter().for_each(|&block| selector.block(block));
}

struct Selector<'a> {
    selection: Selection<'a, Inst>,
    folding: Folding<'a>,
}

impl<'a> Deref for Selector<'a> {
    type Target = Selection<'a, Inst>;

    fn deref(&self) -> &Self::Target {
        &self.selection
    }
}

impl DerefMut for Selector<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.selection
    }
}

/// The operands of the instruction being built.
#[derive(Default)]
struct Operands(SmallVec<[Operand; 8]>);

impl Operands {
    fn add(&mut self, operand: Operand) -> Index {
        self.0.push(operand);
        (self.0.len() - 1) as Index
    }

    fn input(&mut self, value: Value) -> Index {
        self.add(Operand::input(value))
    }

    fn place(&mut self, place: Place<Value>) -> Place<Index> {
        place.map(|value| self.input(value))
    }

    /// A source whose value may be in a slot.
    fn any(&mut self, source: Source<Value>) -> Source<Index> {
        match source {
            Source::Value(value) => Source::Value(self.add(Operand::input(value).any())),
            _ => self.not_in_slot(source),
        }
    }

    fn not_in_slot(&mut self, source: Source<Value>) -> Source<Index> {
        match source {
            Source::Value(value) => Source::Value(self.input(value)),
            Source::Memory(place) => Source::Memory(self.place(place)),
            Source::Immediate(immediate) => Source::Immediate(immediate),
            Source::Literal(bits) => Source::Literal(bits),
        }
    }
}

const fn register(gpr: Gpr) -> Register {
    Register::general(gpr.0)
}

const fn immediate(value: i32) -> Source<Value> {
    Source::Immediate(Immediate::Known(value))
}

impl Selector<'_> {
    fn block(&mut self, id: ir::Block) {
        let block = &self.graph[id];
        self.start_block(id);
        if id == Graph::ENTRY {
            self.receive_arguments(&block.params);
        }
        for &node in &block.nodes {
            if !self.folding.is_folded(node) {
                self.node(node);
            }
        }
        self.exit(id);
    }

    fn node(&mut self, id: ir::Value) {
        let node = &self.graph[id];
        match node.op {
            Op::CaughtException => {
                let exception = Operand::output(self.value(id)).fixed(register(Gpr::RAX));
                self.push_with(Inst::Marker, &[exception], Effects::NONE);
            }
            Op::KeepAlive => {
                let object = Operand::keep_alive(self.value(node.args[0]));
                self.push_with(Inst::Marker, &[object], Effects::NONE);
            }
            Op::Unary(op) => self.unary(op, id),
            Op::Binary(op) => self.binary(op, id),
            Op::Compare(condition) => self.set(condition, id),
            Op::Select(condition) => self.select(condition, id),
            Op::Fma => self.fma(id),
            Op::Load(access) => self.load(access, id),
            Op::Store(access) => self.store(access, id),
            Op::CompareAndSet(access) | Op::CompareAndExchange(access) => self.compare_and_swap(access, id),
            Op::Exchange(access) | Op::FetchAdd(access) => self.exchange(access, id),
            Op::AddressOf(access) => self.address_of(access, id),
            Op::OffsetOf(access) => self.offset_of(access, id),
            Op::Prefetch(access) => self.prefetch(access, id),
            Op::Vector(op, lane) => self.vector(op, lane, id),
            Op::LoadMasked(access) | Op::StoreMasked(access) | Op::Gather(access) => self.masked_access(access, id),
            Op::Fence(fence) => self.fence(fence),
            Op::Pause => self.push_with(Inst::Pause, &[], Effects::NONE),
            Op::Line => self.push_with(Inst::Line(node.state.expect("a line has a state")), &[], Effects::NONE),
            Op::Call(_) | Op::CallIndirect | Op::CallRuntime(_) => self.call(id),
            Op::CallVector => self.call_vector(id),
            Op::EntryPoll => self.poll(abi::RuntimeCall::EntryPoll, id),
            Op::Poll => self.poll(abi::RuntimeCall::Poll, id),
            op => unreachable!("{op:?} is in a lowered block"),
        }
    }

    fn exit(&mut self, id: ir::Block) {
        let (targets, mut operands) = (self.successors(id), Operands::default());
        let inst = match self.graph[id].exit {
            Exit::Jump(..) => Some(Inst::Jump(targets[0])),
            Exit::Branch { condition, args: [left, right], .. } => {
                let test = self.test(condition, left, right, &mut operands);
                Some(Inst::Branch { test, targets: [targets[0], targets[1]] })
            }
            Exit::Switch(ref switch) => {
                operands.input(self.value(switch.value));
                operands.0.extend([Operand::temp(Class::General); 2]);
                Some(Inst::Switch(id))
            }
            Exit::Catch(_) => None,
            Exit::Return(result) => {
                operands.0.extend(result.map(|result| Operand::input(self.bits(result)).fixed(register(Gpr::RAX))));
                Some(Inst::Return)
            }
            Exit::Unreachable => (!self.ends_in_call_without_return(id)).then_some(Inst::Trap),
        };
        if let Some(inst) = inst {
            self.push(inst, operands);
        }
        self.end_block(id);
    }

    fn push(&mut self, inst: Inst, operands: Operands) {
        self.push_with(inst, &operands.0, Effects::NONE);
    }

    /// Of vectors that differ in size, it copies what both have.
    fn copy(&mut self, dst: Value, src: Value) {
        let (to, from) = (self.ty(dst), self.ty(src));
        if !to.is_floating_or_vector() {
            return self.transform(Transform::Copy, width_of(to), dst, Source::Value(src));
        }
        let operands = [Operand::input(src), Operand::output(dst).prefer(0)];
        let length = length_of(to).min(length_of(from));
        self.push_with(Inst::CopyVector { length, dst: 1, src: 0 }, &operands, Effects::NONE);
    }

    /// A new value, which `define` must define.
    fn temporary(&mut self, ty: Type, define: impl FnOnce(&mut Self, Value)) -> Value {
        let value = self.add_value(ty, None);
        define(self, value);
        value
    }

    /// The node as memory if it is a folded load, and otherwise as a value.
    fn value_or_memory(&mut self, node: ir::Value) -> Source<Value> {
        match self.graph[node].op {
            Op::Load(access) if self.folding.is_folded(node) => Source::Memory(self.place(access, node)),
            _ => Source::Value(self.value(node)),
        }
    }

    /// The node in the cheapest form that the right operand of an arithmetic instruction can have.
    fn source(&mut self, node: ir::Value) -> Source<Value> {
        match self.graph.as_constant(node) {
            Some(Constant::Float(bits)) => Source::Literal(bits.into()),
            Some(Constant::Double(bits)) => Source::Literal(bits),
            _ => self.immediate(node).map_or_else(|| self.value_or_memory(node), Source::Immediate),
        }
    }

    fn immediate(&self, node: ir::Value) -> Option<Immediate> {
        Immediate::of(self.graph.as_constant(node)?)
    }
}
