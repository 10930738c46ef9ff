//! Integer division. A constant divisor becomes shifts or a multiplication by its reciprocal.

use compiler::ir::{self, Binary, Constant, Type};
use regalloc::{Effects, Operand, RegisterSet, Value};

use super::{Selector, immediate, register};
use crate::lir::{Inst, Modify, Source, Transform, width_of};
use asm_x64::encoder::{Gpr, Shift, Unary, Width};

const RAX_AND_RDX: Effects = Effects::clobbering(RegisterSet::of(register(Gpr::RAX)).with(register(Gpr::RDX)));

impl Selector<'_> {
    pub(super) fn divide(&mut self, op: Binary, dst: Value, left: ir::Value, right: ir::Value) {
        let signed = matches!(op, Binary::Div | Binary::Rem);
        let wants_quotient = matches!(op, Binary::Div | Binary::UDiv);
        let (ty, dividend) = (self.ty(dst), self.value(left));
        if let Some(divisor) = self.graph.as_integer(right).filter(|divisor| signed && divisor.unsigned_abs() > 1) {
            let (magnitude, may_be_negative) = (divisor.unsigned_abs(), self.range(left).min < 0);
            let quotient = self.quotient(dividend, magnitude, may_be_negative);
            return match (wants_quotient, divisor > 0) {
                (true, true) => self.transform(Transform::Copy, width_of(ty), dst, Source::Value(quotient)),
                (true, false) => self.modify(Modify::Unary(Unary::Neg), dst, quotient),
                (false, _) => {
                    let product = self.times(quotient, magnitude as i64);
                    self.arithmetic(Binary::Sub, dst, dividend, Source::Value(product));
                }
            };
        }
        let operands = [
            Operand::input(self.value(right)).late(),
            Operand::input(dividend).fixed(register(Gpr::RAX)),
            Operand::output(dst).fixed(register(if wants_quotient { Gpr::RAX } else { Gpr::RDX })),
        ];
        let guarded = signed && self.range(right).contains(-1) && self.range(left).min == ir::Range::full(ty).min;
        let op = if signed { Unary::Idiv } else { Unary::Div };
        self.push_with(Inst::Widening { op, width: width_of(ty), src: 0, guarded }, &operands, RAX_AND_RDX);
    }

    pub(super) fn multiply_high(&mut self, op: Unary, dst: Value, left: Value, right: Value) {
        let operands = [
            Operand::input(left).any(),
            Operand::input(right).fixed(register(Gpr::RAX)),
            Operand::output(dst).fixed(register(Gpr::RDX)),
        ];
        let width = width_of(self.ty(dst));
        self.push_with(Inst::Widening { op, width, src: 0, guarded: false }, &operands, RAX_AND_RDX);
    }

    /// `dividend / divisor`, rounded towards zero. The divisor is at least 2.
    fn quotient(&mut self, dividend: Value, divisor: u64, may_be_negative: bool) -> Value {
        let ty = self.ty(dividend);
        let (bits, (reciprocal, log)) = (ty.bits(), backend::nodes::reciprocal(ty.bits(), divisor));
        let sign = may_be_negative.then(|| self.shifted(Shift::Sar, dividend, bits - 1));
        if divisor.is_power_of_two() {
            let biased = sign.map_or(dividend, |sign| {
                let bias = self.shifted(Shift::Shr, sign, bits - log);
                self.computed(Binary::Add, ty, bias, Source::Value(dividend))
            });
            return self.shifted(Shift::Sar, biased, log);
        }

        let floor = if ty.is_wide() {
            // The reciprocal's top bit is set, so the signed product lacks one dividend.
            let reciprocal = self.constant(Constant::Long(reciprocal));
            let high = self.temporary(ty, |this, dst| this.multiply_high(Unary::Imul, dst, dividend, reciprocal));
            let high = self.computed(Binary::Add, ty, high, Source::Value(dividend));
            self.shifted(Shift::Sar, high, log - 1)
        } else {
            let wide = self.temporary(Type::Long, |this, dst| {
                this.transform(Transform::SignExtend(Width::Dword), Width::Qword, dst, Source::Value(dividend));
            });
            let product = self.times(wide, reciprocal);
            self.shifted(Shift::Sar, product, bits - 1 + log)
        };
        sign.map_or(floor, |sign| self.computed(Binary::Sub, ty, floor, Source::Value(sign)))
    }

    fn times(&mut self, value: Value, factor: i64) -> Value {
        let factor = match i32::try_from(factor) {
            Ok(factor) => immediate(factor),
            Err(_) => Source::Value(self.constant(Constant::Long(factor))),
        };
        self.computed(Binary::Mul, self.ty(value), value, factor)
    }

    fn computed(&mut self, op: Binary, ty: Type, left: Value, right: Source<Value>) -> Value {
        self.temporary(ty, |this, dst| this.arithmetic(op, dst, left, right))
    }

    pub(super) fn shifted(&mut self, op: Shift, value: Value, count: u32) -> Value {
        self.temporary(self.ty(value), |this, dst| this.shift(op, dst, value, count))
    }
}
