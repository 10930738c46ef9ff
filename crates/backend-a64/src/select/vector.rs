//! Operations on vectors that move, convert or combine lanes.
//!
//! A vector of 64 bits is the low half of a register, whose other half is unspecified. So one form of each instruction
//! serves both sizes, and only what crosses lanes must mind the difference.

use asm_a64::{Op, Shift, Simd, Width};
use backend::nodes::is_literal;
use compiler::ir::{self, Lanewise, Storage, Type, VectorOp};
use regalloc::{Operand, Value};

use super::Selector;
use crate::lir::Inst;

/// A vector's type and its division into lanes.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) ty: Type,
    pub(super) lane: Storage,
}

impl Selector<'_> {
    pub(super) fn vector(&mut self, op: VectorOp, lane: Storage, id: ir::Value) -> Value {
        let node = &self.graph[id];
        if is_literal(self.graph, id) {
            return self.to.lanes(id);
        }
        let of = Shape { ty: if node.ty.is_vector() { node.ty } else { self.graph.ty(node.args[0]) }, lane };
        let args: Vec<_> = node.args.iter().map(|&arg| self.to.lanes(arg)).collect();
        match (op, &args[..]) {
            (VectorOp::Lanewise(op), &[a, count]) if op.is_shift() => self.shift_lanes(op, of, a, node.args[1], count),
            (VectorOp::Lanewise(op), _) => self.lanewise(op, of, &args),
            (VectorOp::Compare(condition), &[a, b]) => self.compare_lanes(condition, of, a, b),
            (VectorOp::Blend, &[mask, if_set, if_clear]) => self.blend(of, mask, if_set, if_clear),
            (VectorOp::Broadcast, _) if lane.ty().is_floating() => self.op(Op::dup_lane(lane.shift(), 0), of.ty, &args),
            (VectorOp::Broadcast, _) => self.op(Op::dup(lane.shift()), of.ty, &args),
            (VectorOp::Permute, &[vector, indices]) => self.permute(of, vector, indices),
            (VectorOp::Compress | VectorOp::Expand, &[vector, mask]) => {
                let (bits, indices) = (self.mask_bits(of, mask), self.to.add_value(of.ty, None));
                self.operands.extend([Operand::input(bits), Operand::output(indices)]);
                self.push(Inst::Shuffle { lane, expands: op == VectorOp::Expand });
                self.op(Op::TBL, of.ty, &[vector, indices])
            }
            (VectorOp::Convert(from), &[vector]) => self.convert(from, of, vector),
            (VectorOp::Resize, &[vector]) if self.to.ty(vector).size() < of.ty.size() => {
                self.op(Op::fmov(Width::X), of.ty, &[vector])
            }
            (VectorOp::Resize, &[vector]) => vector,
            (VectorOp::Extract(index), &[vector]) => self.extract(lane, vector, index),
            (VectorOp::Reduce(op), &[vector]) => self.reduce(op, of, vector),
            (VectorOp::MaskBits, &[mask]) => self.mask_bits(of, mask),
            _ => unreachable!("{op:?} has other operands"),
        }
    }

    pub(super) fn blend(&mut self, of: Shape, mask: Value, if_set: Value, if_clear: Value) -> Value {
        self.form(Op::BSL, of.ty, [Some(if_set), Some(if_clear), None], Some(mask))
    }

    pub(super) fn extract(&mut self, lane: Storage, vector: Value, index: u8) -> Value {
        let op = match lane {
            Storage::F32 | Storage::F64 => Op::dup_lane,
            Storage::I8 | Storage::I16 => Op::smov,
            _ => Op::umov,
        };
        self.op(op(lane.shift(), index), lane.ty(), &[vector])
    }

    /// Turns the index of each lane into those of its bytes.
    fn permute(&mut self, of: Shape, vector: Value, mut indices: Value) -> Value {
        let (shift, within) = (of.lane.shift(), (1 << of.lane.shift()) - 1);
        if shift > 0 {
            let [firsts, rests] =
                [!within, within].map(|bits| self.to.constant_lanes(of.ty, Storage::I8, |it| (it & bits).into()));
            indices = self.op(Op::TBL, of.ty, &[indices, firsts]);
            indices = self.op(Op::shift_lanes(Shift::Lsl, 0, shift.into()), of.ty, &[indices]);
            indices = self.op(Op::VECTOR_ORR, of.ty, &[indices, rests]);
        }
        self.op(Op::TBL, of.ty, &[vector, indices])
    }

    fn convert(&mut self, from: Storage, to: Shape, vector: Value) -> Value {
        use Storage::{F32, F64, I32, I64, U8, U16};
        let steps = match (from, to.lane) {
            (I32, F32) | (I64, F64) => vec![Simd::SCVTF.on(from.shift())],
            (I32, F64) => vec![Op::widen(true, 2), Simd::SCVTF.on(3)],
            (F32, F64) => vec![Simd::FCVTL.on(3)],
            (F64, F32) => vec![Simd::FCVTN.on(3)],
            (F32, I32) => vec![Simd::FCVTZS.on(2)],
            (F64, I32) => vec![Simd::FCVTZS.on(3), Simd::SQXTN.on(2)],
            _ => {
                let wider = (from.shift()..to.lane.shift()).map(|lane| Op::widen(!matches!(from, U8 | U16), lane));
                wider.chain((to.lane.shift()..from.shift()).rev().map(|lane| Simd::XTN.on(lane))).collect()
            }
        };
        steps.into_iter().fold(vector, |vector, step| self.op(step, to.ty, &[vector]))
    }

    fn reduce(&mut self, op: Lanewise, of: Shape, mut vector: Value) -> Value {
        let across = match op {
            _ if of.ty != Type::V128 || of.lane.ty() != Type::Int => None,
            Lanewise::Add => Some(Simd::ADDV),
            Lanewise::Min => Some(Simd::SMINV),
            Lanewise::Max => Some(Simd::SMAXV),
            Lanewise::UMin => Some(Simd::UMINV),
            Lanewise::UMax => Some(Simd::UMAXV),
            _ => None,
        };
        if let Some(across) = across {
            vector = self.op(across.on(of.lane.shift()), of.ty, &[vector]);
        } else {
            for half in (of.lane.shift().into()..of.ty.size().ilog2()).rev() {
                let upper = self.op(Op::ext(1 << half), of.ty, &[vector, vector]);
                vector = self.lanewise(op, of, &[vector, upper]);
            }
        }
        self.extract(of.lane, vector, 0)
    }

    /// Gives each lane its bit, and adds them up. Bytes have too few bits, so each half of them makes one byte.
    fn mask_bits(&mut self, of: Shape, mask: Value) -> Value {
        let (lane, lanes) = (of.lane.integral(), of.ty.lanes(of.lane));
        let weights = self.to.constant_lanes(Type::V128, lane, |it| u64::from(it < lanes) << (it % 8));
        let mut sums = self.op(Op::VECTOR_AND, Type::V128, &[mask, weights]);
        for _ in 0..(4 - lane.shift()).min(3) {
            sums = self.op(Simd::ADDP.on(lane.shift()), Type::V128, &[sums, sums]);
        }
        self.op(Op::umov(1, 0), Type::Long, &[sums])
    }
}
