//! Conversions between kinds of lane and between sizes of vector.

use asm_x64::encoder::Vex;
use compiler::ir::{self, Condition, Storage, Type};
use regalloc::Value;

use super::Shape;
use crate::lir::{Source, Tail, length_of};
use crate::select::Selector;

impl Selector<'_> {
    /// The result may be a smaller vector than `to`, if the operand has no more lanes.
    pub(super) fn convert_lanes(&mut self, from: Storage, to: Shape, id: ir::Value) -> Value {
        use Storage::*;
        let lanes = to.ty.lanes(to.lane).min(self.graph.ty(id).lanes(from));
        let [of, to] = [from, to.lane].map(|lane| Shape { ty: Type::vector(lane, lanes), lane });
        let source = self.lanes_or_memory(id);
        let op = match (from, to.lane, source) {
            (I8, I16, _) => Vex::VPMOVSXBW,
            (I8, I32, _) => Vex::VPMOVSXBD,
            (I8, I64, _) => Vex::VPMOVSXBQ,
            (U8, I16, _) => Vex::VPMOVZXBW,
            (U8, I32, _) => Vex::VPMOVZXBD,
            (U8, I64, _) => Vex::VPMOVZXBQ,
            (I16, I32, _) => Vex::VPMOVSXWD,
            (I16, I64, _) => Vex::VPMOVSXWQ,
            (U16, I32, _) => Vex::VPMOVZXWD,
            (U16, I64, _) => Vex::VPMOVZXWQ,
            (I32, I64, _) => Vex::VPMOVSXDQ,
            (I32, F32, _) => Vex::VCVTDQ2PS,
            (I32, F64, _) => Vex::VCVTDQ2PD,
            (F32, F64, _) => Vex::VCVTPS2PD,
            (F64, F32, _) => return self.halve(Vex::VCVTPD2PS, of, to, source),
            (I64, F64, Source::Value(vector)) => return self.longs_to_doubles(of, vector),
            (F32, I32, Source::Value(vector)) => return self.floats_to_ints(of, vector),
            (F64, I32, Source::Value(vector)) => return self.doubles_to_ints(of, to, vector),
            (_, _, Source::Value(vector)) => return self.truncate_lanes(of, to, vector),
            _ => unreachable!("a load was folded into a conversion that does not widen"),
        };
        self.op1(op, to, source)
    }

    /// An instruction whose length is that of its operand.
    fn halve(&mut self, op: Vex, of: Shape, to: Shape, source: Source<Value>) -> Value {
        self.instruction(op.on(length_of(of.ty)), to.ty, None, source, Tail::Nothing)
    }

    /// Puts each half of a `long` in the fraction of a `double`, and takes the exponents off in the sum. Only that
    /// rounds.
    fn longs_to_doubles(&mut self, of: Shape, vector: Value) -> Value {
        const TWO_TO_52: u64 = 0x4330_0000_0000_0000;
        const TWO_TO_84_AND_63: u64 = 0x4530_0000_8000_0000;
        const ALL_THREE: u64 = 0x4530_0000_8010_0000;
        let (high, low) =
            (self.op1_with(Vex::VPSRLQ_BY, of, vector, 32), self.op2_splat(Vex::VPAND, of, vector, 0xffff_ffff));
        let (high, low) =
            (self.op2_splat(Vex::VPXOR, of, high, TWO_TO_84_AND_63), self.op2_splat(Vex::VPOR, of, low, TWO_TO_52));
        let high = self.op2_splat(Vex::VSUBPD, of, high, ALL_THREE);
        self.op2(Vex::VADDPD, of, high, low)
    }

    fn without_nan(&mut self, of: Shape, vector: Value) -> Value {
        let is_number = self.compare_lanes(Condition::Eq, of, vector, vector);
        self.op2(Vex::VPAND, of, vector, is_number)
    }

    /// The instruction gives the least integer for what is out of range, which is inverted where that was too great.
    fn floats_to_ints(&mut self, of: Shape, vector: Value) -> Value {
        let (numbers, limit) = (self.without_nan(of, vector), self.splat(of, 2_147_483_648_f32.to_bits().into()));
        let ints = self.op1(Vex::VCVTTPS2DQ, of, numbers);
        let is_too_great = self.compare_lanes(Condition::Ge, of, vector, limit);
        self.op2(Vex::VPXOR, of, ints, is_too_great)
    }

    fn doubles_to_ints(&mut self, of: Shape, to: Shape, vector: Value) -> Value {
        let numbers = self.without_nan(of, vector);
        let limited = self.op2_splat(Vex::VMINPD, of, numbers, f64::from(i32::MAX).to_bits());
        self.halve(Vex::VCVTTPD2DQ, of, to, limited.into())
    }

    /// Each 128 bits put their lanes' low bytes where the result has them, and zeros elsewhere.
    pub(super) fn truncate_lanes(&mut self, of: Shape, to: Shape, vector: Value) -> Value {
        const ZERO: u64 = 0x80;
        let (from_size, to_size) = (of.lane.bits() / 8, to.lane.bits() / 8);
        let order = self.literal(of.with(Storage::I8), |position| {
            let source = position % 16 / to_size * from_size + position % to_size;
            if source / 16 == position / 16 { (source % 16).into() } else { ZERO }
        });
        let parts = self.op2(Vex::VPSHUFB, of, vector, order);
        if of.ty != Type::V256 {
            return parts;
        }
        let upper = self.part(parts, 1);
        self.op2(Vex::VPOR, to, upper, parts)
    }

    /// An instruction with a VEX prefix clears the rest of its destination.
    pub(super) fn resize(&mut self, ty: Type, vector: Value) -> Value {
        let from = self.ty(vector);
        if ty.size() <= from.size() {
            return vector;
        }
        let op = if from == Type::V64 { Vex::VMOVQ } else { Vex::VMOVDQU.on(length_of(from)) };
        self.instruction(op, ty, None, vector.into(), Tail::Nothing)
    }
}
