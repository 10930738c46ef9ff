//! Instruction selection. This file walks the graph, and has the forms of instructions.

mod arithmetic;
mod call;
mod compare;
mod lanes;
mod memory;
mod vector;

use asm_a64 as a64;
use asm_a64::reg::RESULT;
use backend::{Index, Place, Selection};
use compiler::ir::{self, Exit, Graph, Op, Type};
use regalloc::{Effects, Operand, Register, Value};
use smallvec::SmallVec;

use crate::fold::{Fate, Folding};
use crate::lir::{Form, Inst};

pub(super) fn run(selection: Selection<'_, Inst>) {
    let graph = selection.graph;
    let mut selector = Selector { graph, to: selection, folding: Folding::plan(graph), operands: SmallVec::new() };
    graph.layout.iter().for_each(|&block| selector.block(block));
}

struct Selector<'a> {
    graph: &'a Graph,
    to: Selection<'a, Inst>,
    folding: Folding<'a>,
    /// Those of the instruction being built. No other can be pushed from its first operand on.
    operands: SmallVec<[Operand; 8]>,
}

impl Selector<'_> {
    fn block(&mut self, id: ir::Block) {
        self.to.start_block(id);
        if id == Graph::ENTRY {
            self.receive_arguments(&self.graph[id].params);
        }
        for &node in &self.graph[id].nodes {
            if matches!(self.folding.fate(node), Fate::Own | Fate::Extends(_)) {
                self.node(node);
            }
        }
        self.exit(id);
        self.to.end_block(id);
    }

    fn node(&mut self, id: ir::Value) {
        let node = &self.graph[id];
        match node.op {
            Op::Unary(op) => self.define(id, |this| this.unary(op, id)),
            Op::Binary(op) => self.define(id, |this| this.binary(op, id)),
            Op::Fma => self.define(id, |this| this.fma(id)),
            Op::Vector(op, lane) if self.folding.is_used(id) => self.define(id, |this| this.vector(op, lane, id)),
            Op::Vector(..) => {}
            Op::Compare(condition) | Op::Select(condition) => self.choose(condition, id),
            Op::Load(access) => self.load(access, id),
            Op::Store(access) => self.store(access, id),
            Op::CompareAndSet(access)
            | Op::CompareAndExchange(access)
            | Op::Exchange(access)
            | Op::FetchAdd(access) => {
                self.atomic(access, id);
            }
            Op::AddressOf(access) => self.define(id, |this| this.address_of(access, id)),
            Op::OffsetOf(access) => self.define(id, |this| this.offset_of(access, id)),
            Op::Prefetch(access) => self.prefetch(access, id),
            Op::LoadMasked(access) | Op::StoreMasked(access) | Op::Gather(access) => self.masked_access(access, id),
            Op::Fence(fence) => self.push(Inst::Fence(fence)),
            // `yield` does nothing on most processors, and this waits for about as long as a spin should.
            Op::Pause => self.bare(a64::Op::ISB),
            Op::Line => self.push(Inst::Line(node.state.expect("a line has a state"))),
            Op::Call(_) | Op::CallIndirect | Op::CallRuntime(_) => self.call(id),
            Op::CallVector => self.call_vector(id),
            Op::EntryPoll => self.poll(abi::RuntimeCall::EntryPoll, id),
            Op::Poll => self.poll(abi::RuntimeCall::Poll, id),
            Op::CaughtException | Op::KeepAlive => {
                let operand = match node.args.first() {
                    Some(&object) => Operand::keep_alive(self.to.value(object)),
                    None => Operand::output(self.to.value(id)).fixed(Register::general(RESULT)),
                };
                self.add(operand);
                self.push(Inst::Marker);
            }
            op => unreachable!("{op:?} is in a lowered block"),
        }
    }

    fn exit(&mut self, id: ir::Block) {
        let targets = self.to.successors(id);
        match self.graph[id].exit {
            Exit::Jump(..) => self.push(Inst::Jump(targets[0])),
            Exit::Branch { condition, args, .. } => {
                let test = self.test(condition, args);
                self.push(Inst::Branch { test, targets: [targets[0], targets[1]] });
            }
            Exit::Switch(ref switch) => {
                self.read(switch.value);
                self.push(Inst::Switch(id));
            }
            Exit::Return(result) => {
                let result = result.map(|result| self.bits(result));
                self.operands.extend(result.map(|result| Operand::input(result).fixed(Register::general(RESULT))));
                self.push(Inst::Return);
            }
            Exit::Unreachable if !self.to.ends_in_call_without_return(id) => self.bare(a64::Op::BRK),
            Exit::Unreachable | Exit::Catch(_) => {}
        }
    }

    fn add(&mut self, operand: Operand) -> Index {
        self.operands.push(operand);
        (self.operands.len() - 1) as Index
    }

    fn input(&mut self, value: Value) -> Index {
        self.add(Operand::input(value))
    }

    fn read(&mut self, node: ir::Value) -> Index {
        let value = self.to.value(node);
        self.input(value)
    }

    /// `None` stands for the zero register.
    fn read_unless_zero(&mut self, node: ir::Value) -> Option<Index> {
        let is_zero = self.graph.as_constant(node) == Some(ir::Constant::zero(self.graph.ty(node)));
        (!is_zero || self.graph.ty(node).is_vector()).then(|| self.read(node))
    }

    fn write(&mut self, node: ir::Value) -> Index {
        let value = self.to.value(node);
        self.add(Operand::output(value))
    }

    fn reach(&mut self, place: Place<Value>) -> Place<Index> {
        place.map(|value| self.input(value))
    }

    fn push(&mut self, inst: Inst) {
        self.to.push_with(inst, &self.operands, Effects::NONE);
        self.operands.clear();
    }

    fn bare(&mut self, op: a64::Op) {
        self.push(Inst::Plain(Form { op, fields: [None; 4] }));
    }

    /// Makes what `compute` returns the value of a node.
    fn define(&mut self, id: ir::Value, compute: impl FnOnce(&mut Self) -> Value) {
        let result = compute(self);
        if !self.to.adopt(id, result) {
            let (src, dst) = (self.input(result), self.to.value(id));
            self.add(Operand::output(dst).prefer(src));
            self.push(Inst::Copy(self.to.ty(result)));
        }
    }

    /// A new value from an instruction on the fields `n`, `m` and `a`, as far as there are inputs.
    fn op(&mut self, op: a64::Op, ty: Type, inputs: &[Value]) -> Value {
        self.form(op, ty, [0, 1, 2].map(|index| inputs.get(index).copied()), None)
    }

    /// The same with any of those fields. The instruction may also change an input that it finds in `d`.
    fn form(&mut self, op: a64::Op, ty: Type, inputs: [Option<Value>; 3], changed: Option<Value>) -> Value {
        let ([n, m, a], result) = (inputs.map(|it| it.map(|it| self.input(it))), self.to.add_value(ty, None));
        let output = changed.map_or(Operand::output(result), |it| Operand::output(result).reuse(self.input(it)));
        let d = Some(self.add(output));
        self.push(Inst::Plain(Form { op, fields: [d, n, m, a] }));
        result
    }
}
