//! Instruction selection. This file walks the graph and keeps the allocator's view of it.

mod arithmetic;
mod call;
mod compare;
mod division;
mod memory;
mod vector;

use compiler::ir::{self, Constant, Exit, Graph, Op, Type};
use cranelift_entity::EntityRef;
use regalloc::{Block, Class, Effects, Kind, Operand, Register, Value};
use smallvec::SmallVec;

use super::Options;
use super::fold::Folding;
use super::lir::{Immediate, Index, Inst, Known, Place, Program, Source, Transform, ValueInfo, length_of, width_of};
use asm_x64::encoder::Gpr;

pub(super) fn run(graph: &Graph, options: &Options<'_>, program: &mut Program) {
    program.function.clear();
    program.insts.clear();
    program.values.clear();
    program.vectors.clear();
    (program.calls, program.deoptimizes_lazily, program.vector_length) = (false, false, None);
    let mut blocks = vec![Block::new(0); graph.blocks.len()];
    for &block in &graph.layout {
        blocks[block.index()] = program.function.add_block(graph[block].frequency);
    }
    let values = vec![None; graph.nodes.len()];
    let folding = Folding::plan(graph);
    let mut selector = Selector { graph, options, program, folding, blocks, values, addresses: SmallVec::new() };
    let mut previous = &Exit::Unreachable;
    for &block in &graph.layout {
        // Only a branch's target is sure to have no other way in.
        if !matches!(previous, Exit::Branch { targets, .. } if targets.contains(&block)) {
            selector.addresses.clear();
        }
        selector.block(block);
        previous = &graph[block].exit;
    }
}

struct Selector<'a> {
    graph: &'a Graph,
    options: &'a Options<'a>,
    program: &'a mut Program,
    folding: Folding<'a>,
    /// By block of the graph.
    blocks: Vec<Block>,
    /// By node of the graph.
    values: Vec<Option<Value>>,
    /// The references that were turned into addresses since the last safepoint, with those addresses.
    addresses: SmallVec<[(Value, Value); 4]>,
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
        if id == Graph::ENTRY {
            self.program.function.start_block(self.blocks[id.index()], &[]);
            self.receive_arguments(&block.params);
        } else {
            let params = self.values_of(&block.params);
            self.program.function.start_block(self.blocks[id.index()], &params);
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
        let block = &self.graph[id];
        let targets: SmallVec<[Block; 2]> = block.exit.successors().iter().map(|it| self.blocks[it.index()]).collect();
        let arguments;
        let exit = match &block.exit {
            Exit::Jump(_, args) => {
                arguments = self.values_of(args);
                self.push_with(Inst::Jump(targets[0]), &[], Effects::NONE);
                regalloc::Exit::Jump(targets[0], &arguments)
            }
            &Exit::Branch { condition, args: [left, right], .. } => {
                let mut operands = Operands::default();
                let test = self.test(condition, left, right, &mut operands);
                self.push(Inst::Branch { test, targets: [targets[0], targets[1]] }, operands);
                regalloc::Exit::Branch(&targets)
            }
            Exit::Switch(switch) => {
                let temp = Operand::temp(Class::General);
                let key = Operand::input(self.value(switch.value));
                self.push_with(Inst::Switch(id), &[key, temp, temp], Effects::NONE);
                regalloc::Exit::Branch(&targets)
            }
            Exit::Catch(_) => regalloc::Exit::Invoke { normal: Some(targets[0]), landing: targets[1] },
            Exit::Return(result) => {
                let result = result.map(|result| Operand::input(self.bits(result)).fixed(register(Gpr::RAX)));
                self.push_with(Inst::Return, result.as_slice(), Effects::NONE);
                regalloc::Exit::Leave
            }
            Exit::Unreachable => {
                if !block.nodes.last().is_some_and(|&last| self.graph[last].op.never_returns()) {
                    self.push_with(Inst::Trap, &[], Effects::NONE);
                }
                regalloc::Exit::Leave
            }
        };
        self.program.function.end_block(exit);
    }

    fn push(&mut self, inst: Inst, operands: Operands) {
        self.push_with(inst, &operands.0, Effects::NONE);
    }

    fn push_with(&mut self, inst: Inst, operands: &[Operand], effects: Effects) {
        if effects != Effects::NONE {
            self.addresses.clear();
        }
        self.program.insts.push(inst);
        self.program.function.push(operands, effects);
    }

    fn add_value(&mut self, ty: Type, constant: Option<Known>) -> Value {
        let kind = match ty {
            Type::Ref => Kind::Reference,
            Type::Float | Type::Double => Kind::Float,
            Type::Int | Type::Long | Type::Void => Kind::Int,
            _ => {
                self.program.vector_length = self.program.vector_length.max(Some(length_of(ty)));
                Kind::Vector((length_of(ty).bytes() / abi::frame::SLOT_SIZE) as u8)
            }
        };
        self.program.values.push(ValueInfo { ty, constant });
        let function = &mut self.program.function;
        if constant.is_some() { function.add_constant(kind) } else { function.add_value(kind) }
    }

    fn constant(&mut self, constant: Constant) -> Value {
        match constant {
            Constant::Mask(ty, is_set) => self.uniform_mask(ty, is_set),
            _ => self.add_value(constant.ty(), Some(Known::Scalar(constant))),
        }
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

    fn ty(&self, value: Value) -> Type {
        self.program.values[value.index()].ty
    }

    /// The value of a node that is not folded.
    fn value(&mut self, node: ir::Value) -> Value {
        debug_assert!(!self.folding.is_folded(node));
        self.values[node.index()].unwrap_or_else(|| {
            let value = match self.graph.as_constant(node) {
                Some(constant) => self.constant(constant),
                None => self.add_value(self.graph.ty(node), None),
            };
            *self.values[node.index()].insert(value)
        })
    }

    fn values_of(&mut self, nodes: &[ir::Value]) -> SmallVec<[Value; 8]> {
        nodes.iter().map(|&node| self.value(node)).collect()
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

    fn range(&self, node: ir::Value) -> ir::Range {
        self.graph[node].stamp.range(self.graph.ty(node))
    }
}
