//! Arithmetic and conversions.

use compiler::ir::{self, Binary, Constant, Type};
use regalloc::{Operand, Value};

use super::{Operands, Selector, register};
use crate::lir::{Base, Combine, Immediate, Inst, Modify, Place, Source, Tail, Transform, width_of};
use asm_x64::encoder::{Alu, BitCount, Gpr, Packed, Rounding, Scalar, Shift, Unary, Vex, Width};

pub(super) fn alu(op: Binary) -> Alu {
    match op {
        Binary::Add => Alu::Add,
        Binary::Sub => Alu::Sub,
        Binary::And => Alu::And,
        Binary::Or => Alu::Or,
        Binary::Xor => Alu::Xor,
        _ => unreachable!("{op:?} is not a plain operation"),
    }
}

impl Selector<'_> {
    pub(super) fn unary(&mut self, op: ir::Unary, id: ir::Value) {
        let arg = self.graph[id].args[0];
        let (from, to, dst) = (self.graph.ty(arg), self.graph.ty(id), self.value(id));
        let modify = match op {
            ir::Unary::Neg | ir::Unary::Abs if to.is_floating() => return self.change_sign(op, dst, arg),
            ir::Unary::Neg => Modify::Unary(Unary::Neg),
            ir::Unary::Not => Modify::Unary(Unary::Not),
            ir::Unary::ReverseBytes => Modify::ReverseBytes,
            _ => {
                let (transform, width) = self.transform_for(op, arg, from, to);
                let src = self.value_or_memory(arg);
                return self.transform(transform, width, dst, src);
            }
        };
        let src = self.value(arg);
        self.modify(modify, dst, src);
    }

    fn transform_for(&self, op: ir::Unary, arg: ir::Value, from: Type, to: Type) -> (Transform, Width) {
        use Type::{Int, Long};
        use ir::Unary::{
            Abs, Bitcast, Ceil, Convert, Floor, LeadingZeros, Neg, Not, ReverseBytes, Rint, SignExtend8, SignExtend16,
            Sqrt, TrailingZeros, ZeroExtend,
        };
        let has_bits = self.options.target.processor().has_bit_manipulation;
        let transform = match (op, from.is_floating(), to.is_floating()) {
            (LeadingZeros, ..) if has_bits => return (Transform::Count(BitCount::Lzcnt), width_of(from)),
            (TrailingZeros, ..) if has_bits => return (Transform::Count(BitCount::Tzcnt), width_of(from)),
            (LeadingZeros, ..) => return (Transform::Count(BitCount::Bsr), width_of(from)),
            (TrailingZeros, ..) => return (Transform::Count(BitCount::Bsf), width_of(from)),
            (ir::Unary::BitCount, ..) => return (Transform::Count(BitCount::Popcnt), width_of(from)),
            (Sqrt, ..) => Transform::Sqrt,
            (Floor, ..) => Transform::Round(Rounding::Down),
            (Ceil, ..) => Transform::Round(Rounding::Up),
            (Rint, ..) => Transform::Round(Rounding::Nearest),
            (SignExtend8, ..) => Transform::SignExtend(Width::Byte),
            (SignExtend16, ..) => Transform::SignExtend(Width::Word),
            (ZeroExtend, ..) | (Bitcast, false, false) => return (Transform::Copy, width_of(from)),
            (Bitcast, false, _) => Transform::BitsToFloat,
            (Bitcast, true, _) => Transform::BitsFromFloat,
            (Convert, true, true) => Transform::ChangePrecision,
            (Convert, true, false) => Transform::ToInteger(width_of(from)),
            (Convert, false, true) => Transform::FromInteger(width_of(from)),
            (Convert, ..) if (from, to) == (Long, Int) => Transform::Load(ir::Storage::I32),
            (Convert, ..) if self.range(arg).min >= 0 => return (Transform::Copy, width_of(from)),
            (Convert, ..) => Transform::SignExtend(width_of(from)),
            (Neg | Not | Abs | ReverseBytes, ..) => unreachable!("{op:?} of {from:?} works in place"),
        };
        (transform, width_of(to))
    }

    fn change_sign(&mut self, op: ir::Unary, dst: Value, arg: ir::Value) {
        let (op, flip) = if op == ir::Unary::Neg { (Packed::Xor, 0) } else { (Packed::And, u64::MAX) };
        let src = self.value(arg);
        self.with_sign_bit(op, flip, dst, src);
    }

    /// Combines `src` with a mask that has the sign bit, and then the bits of `flip` inverted.
    fn with_sign_bit(&mut self, op: Packed, flip: u64, dst: Value, src: Value) {
        let wide = self.ty(dst).is_wide();
        let mask = if wide { Constant::Double(1 << 63 ^ flip) } else { Constant::Float(1 << 31 ^ flip as u32) };
        let mask = self.constant(mask);
        self.combine(Combine::Packed(op), dst, src, Source::Value(mask));
    }

    pub(super) fn binary(&mut self, op: Binary, id: ir::Value) {
        let node = &self.graph[id];
        let (mut left, mut right, dst) = (node.args[0], node.args[1], self.value(id));
        if self.folding.is_folded(left)
            && self.graph.as_constant(right) == Some(Constant::Int(0xff))
            && op == Binary::And
        {
            let byte = self.value_or_memory(left);
            return self.transform(Transform::Load(ir::Storage::U8), Width::Dword, dst, byte);
        }
        if self.folding.is_folded(left) {
            (left, right) = (right, left);
        }
        if op.is_shift() {
            return self.shift_by(op, dst, left, right);
        }
        if node.ty.is_integer() && op.is_division() {
            return self.divide(op, dst, left, right);
        }
        let left = self.value(left);
        match op {
            Binary::MulHigh | Binary::UMulHigh => {
                let (op, right) = (if op == Binary::MulHigh { Unary::Imul } else { Unary::Mul }, self.value(right));
                self.multiply_high(op, dst, left, right);
            }
            Binary::Min | Binary::Max => {
                let (op, right) = (if op == Binary::Min { Scalar::Min } else { Scalar::Max }, self.value(right));
                self.combine(Combine::Extreme(op), dst, left, Source::Value(right));
            }
            Binary::Compress | Binary::Expand => {
                let op = if op == Binary::Compress { Vex::PEXT } else { Vex::PDEP }.on_integers(width_of(node.ty));
                let mut operands = Operands::default();
                let (second, last) = (Some(operands.input(left)), operands.any(Source::Value(self.value(right))));
                let first = operands.add(Operand::output(dst));
                self.push(Inst::Vex { op, first, second, last, tail: Tail::Nothing }, operands);
            }
            Binary::CopySign => {
                let (ty, right) = (node.ty, self.value(right));
                let magnitude = self.temporary(ty, |this, dst| this.with_sign_bit(Packed::And, u64::MAX, dst, left));
                let sign = self.temporary(ty, |this, dst| this.with_sign_bit(Packed::And, 0, dst, right));
                self.combine(Combine::Packed(Packed::Or), dst, magnitude, Source::Value(sign));
            }
            Binary::Add if self.folding.is_folded(right) && self.graph[right].op.access().is_none() => {
                let [scaled, count] = self.graph[right].args[..] else { unreachable!("a folded shift") };
                let (scaled, count) = (self.value(scaled), self.graph.as_integer(count).expect("a constant count"));
                self.sum(dst, Place::at(Base::Register(left), 0).indexed(scaled, count as u8));
            }
            _ => {
                let right = self.source(right);
                self.arithmetic(op, dst, left, right);
            }
        }
    }

    pub(super) fn fma(&mut self, id: ir::Value) {
        let node = &self.graph[id];
        let [dst, a, b, addend] = [id, node.args[0], node.args[1], node.args[2]].map(|it| self.value(it));
        let op = if node.ty.is_wide() { Vex::VFMADD231SD } else { Vex::VFMADD231SS };
        self.add_product(op, dst, a, Source::Value(b), addend);
    }

    pub(super) fn add_product(&mut self, op: Vex, dst: Value, a: Value, b: Source<Value>, addend: Value) {
        let mut operands = Operands::default();
        let (second, last, addend) = (Some(operands.input(a)), operands.any(b), operands.input(addend));
        let first = operands.add(Operand::output(dst).reuse(addend));
        self.push(Inst::Vex { op, first, second, last, tail: Tail::Nothing }, operands);
    }

    /// Addition, subtraction, multiplication, the bitwise operations and floating-point division.
    pub(super) fn arithmetic(&mut self, op: Binary, dst: Value, left: Value, right: Source<Value>) {
        let known = if let Source::Immediate(Immediate::Known(value)) = right { Some(value) } else { None };
        let plus = |value| Place::at(Base::Register(left), value);
        let op = match (op, known, self.ty(dst).is_floating()) {
            (Binary::Add, _, true) => Combine::Scalar(Scalar::Add),
            (Binary::Sub, _, true) => Combine::Scalar(Scalar::Sub),
            (Binary::Mul, _, true) => Combine::Scalar(Scalar::Mul),
            (Binary::Div, _, true) => Combine::Scalar(Scalar::Div),
            (Binary::Add, Some(value), _) => return self.sum(dst, plus(value)),
            (Binary::Sub, Some(value), _) if value != i32::MIN => return self.sum(dst, plus(-value)),
            (Binary::Add, None, _) if let Source::Value(right) = right => {
                return self.sum(dst, plus(0).indexed(right, 0));
            }
            (Binary::Mul, Some(factor @ (2 | 3 | 5 | 9)), _) => {
                return self.sum(dst, plus(0).indexed(left, (factor - 1).ilog2() as u8));
            }
            (Binary::Mul, Some(factor), _) if factor > 1 && factor.count_ones() == 1 => {
                return self.shift(Shift::Shl, dst, left, factor.ilog2());
            }
            (Binary::Mul, Some(factor), _) => {
                return self.transform(Transform::MultiplyBy(factor), width_of(self.ty(dst)), dst, Source::Value(left));
            }
            (Binary::Mul, ..) => Combine::Multiply,
            (Binary::And, Some(mask @ (0xff | 0xffff)), _) => {
                let storage = if mask == 0xff { ir::Storage::U8 } else { ir::Storage::U16 };
                return self.transform(Transform::Load(storage), Width::Dword, dst, Source::Value(left));
            }
            _ => Combine::Alu(alu(op)),
        };
        self.combine(op, dst, left, right);
    }

    fn combine(&mut self, op: Combine, dst: Value, left: Value, right: Source<Value>) {
        let right = match (op, right) {
            (Combine::Multiply, Source::Immediate(Immediate::Relocated(target))) => {
                let (width, src) = (Width::Dword, Source::Immediate(Immediate::Relocated(target)));
                Source::Value(self.temporary(Type::Int, |this, dst| this.transform(Transform::Copy, width, dst, src)))
            }
            _ => right,
        };
        let mut operands = Operands::default();
        let left = operands.input(left);
        let needs_register = matches!(op, Combine::Packed(_) | Combine::Extreme(_));
        let right = if needs_register { operands.not_in_slot(right) } else { operands.any(right) };
        let commutes =
            !matches!(op, Combine::Alu(Alu::Sub) | Combine::Scalar(Scalar::Sub | Scalar::Div) | Combine::Extreme(_));
        let width = width_of(self.ty(dst));
        let dst = operands.add(match right {
            Source::Value(right) if commutes => Operand::output(dst).reuse_either(left, right),
            _ => Operand::output(dst).reuse(left),
        });
        self.push(Inst::Combine { op, width, dst, left, right }, operands);
    }

    pub(super) fn transform(&mut self, op: Transform, width: Width, dst: Value, src: Source<Value>) {
        let mut operands = Operands::default();
        let src = match op {
            Transform::ToInteger(_) | Transform::BitsFromFloat => operands.not_in_slot(src),
            _ => operands.any(src),
        };
        let dst = operands.add(match (op, src) {
            (Transform::Copy, Source::Value(src)) => Operand::output(dst).prefer(src),
            _ => Operand::output(dst),
        });
        self.push(Inst::Transform { op, width, dst, src }, operands);
    }

    pub(super) fn modify(&mut self, op: Modify, dst: Value, src: Value) {
        let mut operands = Operands::default();
        let (src, width) = (operands.input(src), width_of(self.ty(dst)));
        let dst = operands.add(Operand::output(dst).reuse(src));
        self.push(Inst::Modify { op, width, dst }, operands);
    }

    pub(super) fn sum(&mut self, dst: Value, terms: Place<Value>) {
        let mut operands = Operands::default();
        let (terms, width) = (operands.place(terms), width_of(self.ty(dst)));
        let dst = operands.add(match terms.base {
            Base::Register(base) => Operand::output(dst).prefer(base),
            _ => Operand::output(dst),
        });
        self.push(Inst::Sum { width, dst, terms }, operands);
    }

    pub(super) fn shift(&mut self, op: Shift, dst: Value, src: Value, count: u32) {
        self.modify(Modify::Shift(op, Some((count % self.ty(dst).bits()) as u8)), dst, src);
    }

    fn shift_by(&mut self, op: Binary, dst: Value, src: ir::Value, count: ir::Value) {
        let op = match op {
            Binary::Shl => Shift::Shl,
            Binary::Shr => Shift::Sar,
            Binary::UShr => Shift::Shr,
            _ => Shift::Rol,
        };
        let src = self.value(src);
        if let Some(count) = self.graph.as_integer(count) {
            return self.shift(op, dst, src, count as u32);
        }
        let mut operands = Operands::default();
        if self.options.target.processor().has_bit_manipulation && op != Shift::Rol {
            let (src, op) = (operands.any(Source::Value(src)), Transform::Shift(op, operands.input(self.value(count))));
            let (width, dst) = (width_of(self.ty(dst)), operands.add(Operand::output(dst)));
            return self.push(Inst::Transform { op, width, dst, src }, operands);
        }
        let (src, width) = (operands.input(src), width_of(self.ty(dst)));
        operands.add(Operand::input(self.value(count)).fixed(register(Gpr::RCX)));
        let dst = operands.add(Operand::output(dst).reuse(src));
        self.push(Inst::Modify { op: Modify::Shift(op, None), width, dst }, operands);
    }
}
