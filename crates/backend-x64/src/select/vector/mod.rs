//! Operations on vectors, in AVX2. This file has the forms of instruction and the constants that the others use.
//!
//! An operation that has no instruction becomes several, each with a value of its own. A vector of 64 bits is the low
//! half of an `xmm` register whose other half is unspecified, and takes a whole one's room in a slot.

mod arithmetic;
mod bits;
mod convert;
mod lanes;
mod memory;

use asm_x64::encoder::Vex;
use compiler::ir::{self, Lanewise, Op, Storage, Type, VectorOp};

use regalloc::{Operand, Value};

use super::{Operands, Selector};
use crate::lir::{Inst, Source, Tail, length_of};
use backend::nodes::is_literal;

/// A vector's type and its division into lanes.
#[derive(Clone, Copy)]
struct Shape {
    ty: Type,
    lane: Storage,
}

impl Shape {
    fn with(self, lane: Storage) -> Self {
        Self { lane, ..self }
    }

    /// One of the forms of an instruction for bytes, words, doublewords and quadwords.
    fn pick<const N: usize>(self, forms: [Vex; N]) -> Vex {
        forms[usize::from(self.lane.shift())]
    }

    /// The form for lanes of 32 bits, or that for 64.
    fn either(self, narrow: Vex, wide: Vex) -> Vex {
        if self.lane.bits() == 64 { wide } else { narrow }
    }

    fn is_floating(self) -> bool {
        self.lane.ty().is_floating()
    }

    fn sign(self) -> u64 {
        1 << (self.lane.bits() - 1)
    }
}

impl From<Value> for Source<Value> {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl Selector<'_> {
    pub(super) fn vector(&mut self, op: VectorOp, lane: Storage, id: ir::Value) {
        let node = &self.graph[id];
        if !self.folding.is_used(id) {
            return;
        }
        let of = Shape { ty: if node.ty.is_vector() { node.ty } else { self.graph.ty(node.args[0]) }, lane };
        let result = match op {
            _ if is_literal(self.graph, id) => self.lanes(id),
            VectorOp::Lanewise(op) => self.lanewise_node(op, of, &node.args),
            VectorOp::Broadcast => self.broadcast_node(of, node.args[0]),
            VectorOp::Convert(from) => self.convert_lanes(from, of, node.args[0]),
            _ => match (op, &node.args.iter().map(|&arg| self.lanes(arg)).collect::<Vec<_>>()[..]) {
                (VectorOp::Compare(condition), &[a, b]) => self.compare_lanes(condition, of, a, b),
                (VectorOp::Blend, &[mask, if_set, if_clear]) => self.blend(of, mask, if_set, if_clear),
                (VectorOp::Permute, &[vector, indices]) => self.permute(of, vector, indices),
                (VectorOp::Compress, &[vector, mask]) => self.compress_or_expand(Vex::PEXT, of, vector, mask),
                (VectorOp::Expand, &[vector, mask]) => self.compress_or_expand(Vex::PDEP, of, vector, mask),
                (VectorOp::Resize, &[vector]) => self.resize(of.ty, vector),
                (VectorOp::Extract(index), &[vector]) => self.extract(lane, vector, index),
                (VectorOp::Reduce(op), &[vector]) => self.reduce(op, of, vector),
                (VectorOp::MaskBits, &[mask]) => self.mask_bits(of, mask),
                _ => unreachable!("{op:?} has other operands"),
            },
        };
        self.define(id, result);
    }

    /// Makes a value the node's. It may have another type of vector, of which the node takes the low part.
    fn define(&mut self, id: ir::Value, result: Value) {
        if !self.adopt(id, result) {
            let dst = self.value(id);
            self.copy(dst, result);
        }
    }

    fn lanes_or_memory(&mut self, id: ir::Value) -> Source<Value> {
        if self.folding.is_folded(id) { self.value_or_memory(id) } else { self.lanes(id).into() }
    }

    /// The constant with these bits in the lane of each number.
    fn literal(&mut self, of: Shape, bits: impl Fn(u32) -> u64) -> Value {
        self.constant_lanes(of.ty, of.lane, bits)
    }

    fn splat(&mut self, of: Shape, bits: u64) -> Value {
        self.literal(of, |_| bits)
    }

    /// An instruction whose destination comes first. `op` has its length already.
    fn instruction(
        &mut self,
        op: Vex,
        ty: Type,
        second: Option<Value>,
        last: Source<Value>,
        tail: Tail<Value>,
    ) -> Value {
        self.temporary(ty, |this, dst| {
            let mut operands = Operands::default();
            let second = second.map(|value| operands.input(value));
            let last = if op.needs_register() { operands.not_in_slot(last) } else { operands.any(last) };
            let tail = tail.map(|value| operands.input(value));
            let first = operands.add(Operand::output(dst));
            this.push(Inst::Vex { op, first, second, last, tail }, operands);
        })
    }

    /// An instruction whose destination comes last.
    fn extraction(&mut self, op: Vex, ty: Type, src: Value, tail: Tail<Value>) -> Value {
        self.temporary(ty, |this, dst| {
            let mut operands = Operands::default();
            let (first, tail) = (operands.input(src), tail.map(|value| operands.input(value)));
            let last = Source::Value(operands.add(Operand::output(dst)));
            this.push(Inst::Vex { op, first, second: None, last, tail }, operands);
        })
    }

    fn op1(&mut self, op: Vex, of: Shape, a: impl Into<Source<Value>>) -> Value {
        self.instruction(op.on(length_of(of.ty)), of.ty, None, a.into(), Tail::Nothing)
    }

    fn op1_with(&mut self, op: Vex, of: Shape, a: Value, immediate: u8) -> Value {
        self.instruction(op.on(length_of(of.ty)), of.ty, None, a.into(), Tail::Immediate(immediate))
    }

    fn op2(&mut self, op: Vex, of: Shape, a: Value, b: impl Into<Source<Value>>) -> Value {
        self.instruction(op.on(length_of(of.ty)), of.ty, Some(a), b.into(), Tail::Nothing)
    }

    /// An instruction on a vector and a constant with these bits in each lane.
    fn op2_splat(&mut self, op: Vex, of: Shape, a: Value, bits: u64) -> Value {
        let b = self.splat(of, bits);
        self.op2(op, of, a, b)
    }

    fn not(&mut self, of: Shape, a: Value) -> Value {
        self.op2_splat(Vex::VPXOR, of, a, u64::MAX)
    }

    fn lanewise_node(&mut self, op: Lanewise, of: Shape, args: &[ir::Value]) -> Value {
        match *args {
            [a] => {
                let a = self.lanes(a);
                self.unary_lanes(op, of, a)
            }
            [a, count] if op.is_shift() => {
                let (a, count) = (self.lanes(a), self.count(count));
                self.shift_lanes(op, of, a, count)
            }
            [a, b] => {
                let (a, b) = if self.folding.is_folded(a) { (b, a) } else { (a, b) };
                let is_extended = |arg: ir::Value| matches!(self.graph[arg].op, Op::Vector(VectorOp::Convert(from), Storage::I64) if from.ty() == Type::Int);
                let are_ints = op == Lanewise::Mul && of.lane == Storage::I64 && is_extended(a) && is_extended(b);
                let (a, b) = (self.lanes(a), self.lanes_or_memory(b));
                if are_ints { self.op2(Vex::VPMULDQ, of, a, b) } else { self.binary_lanes(op, of, a, b) }
            }
            [a, b, addend] => {
                let (a, b) = if self.folding.is_folded(a) { (b, a) } else { (a, b) };
                let (a, b, addend) = (self.lanes(a), self.lanes_or_memory(b), self.lanes(addend));
                let op = of.either(Vex::VFMADD231PS, Vex::VFMADD231PD).on(length_of(of.ty));
                self.temporary(of.ty, |this, dst| this.add_product(op, dst, a, b, addend))
            }
            _ => unreachable!("{op:?} has other operands"),
        }
    }
}
