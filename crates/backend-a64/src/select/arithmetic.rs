//! Arithmetic and conversions. Each function returns the value that it has computed.

use asm_a64::Width::{W, X};
use asm_a64::reg::ZR;
use asm_a64::{Alu, Extend, Op, Shift, Simd};
use compiler::ir::{self, Binary, Constant, Type, Unary};
use regalloc::Value;

use super::Selector;
use crate::fold::Fate;
use crate::lir::width_of;

fn alu(op: Binary) -> Alu {
    match op {
        Binary::Add => Alu::Add,
        Binary::Sub => Alu::Sub,
        Binary::And => Alu::And,
        Binary::Or => Alu::Orr,
        Binary::Xor => Alu::Eor,
        _ => unreachable!("{op:?} is not a plain operation"),
    }
}

/// The machine rotates only to the right, and so by the negated count.
fn shift(op: Binary) -> Shift {
    match op {
        Binary::Shl => Shift::Lsl,
        Binary::Shr => Shift::Asr,
        Binary::UShr => Shift::Lsr,
        _ => Shift::Ror,
    }
}

fn count(op: Binary, count: i64) -> u32 {
    if op == Binary::RotateLeft { count.wrapping_neg() as u32 } else { count as u32 }
}

impl Selector<'_> {
    pub(super) fn unary(&mut self, op: Unary, id: ir::Value) -> Value {
        let arg = self.graph[id].args[0];
        let (from, to, mut src) = (self.graph.ty(arg), self.graph.ty(id), self.to.value(arg));
        let (source, result) = (width_of(from), width_of(to));
        let op = match (op, from.is_floating(), to.is_floating()) {
            (Unary::Neg, true, _) => Op::fneg(result),
            (Unary::Neg, ..) => return self.negated(src),
            (Unary::Not, ..) => return self.on_m(Op::inverted(Alu::Orr, result).n(ZR), to, src),
            (Unary::Abs, ..) => Op::fabs(result),
            (Unary::Sqrt, ..) => Op::fsqrt(result),
            (Unary::Floor, ..) => Op::frintm(result),
            (Unary::Ceil, ..) => Op::frintp(result),
            (Unary::Rint, ..) => Op::frintn(result),
            (Unary::LeadingZeros, ..) => Op::clz(source),
            (Unary::TrailingZeros, ..) => {
                src = self.op(Op::rbit(source), from, &[src]);
                Op::clz(source)
            }
            (Unary::BitCount, ..) => {
                // Writing a scalar clears the rest of the register, and nothing here moves less than all of it.
                for step in [Op::bits_to_float(source), Simd::CNT.on(0), Simd::ADDV.on(0)] {
                    src = self.op(step, Type::V128, &[src]);
                }
                Op::bits_from_float(W)
            }
            (Unary::ReverseBytes, ..) => Op::rev(result),
            (Unary::SignExtend8, ..) => Op::extract(true, W, 0, 8),
            (Unary::SignExtend16, ..) => Op::extract(true, W, 0, 16),
            (Unary::ZeroExtend, ..) | (Unary::Bitcast, false, false) => return src,
            (Unary::Bitcast, false, _) => Op::bits_to_float(result),
            (Unary::Bitcast, true, _) => Op::bits_from_float(result),
            (Unary::Convert, true, true) => Op::fcvt(result),
            (Unary::Convert, true, false) => Op::fcvtzs(result, source),
            (Unary::Convert, false, true) => Op::scvtf(result, source),
            (Unary::Convert, ..) if to == Type::Int => return self.on_m(Op::mov(W), to, src),
            (Unary::Convert, ..) if self.to.range(arg).min >= 0 => return src,
            (Unary::Convert, ..) => Op::extract(true, X, 0, 32),
        };
        self.op(op, to, &[src])
    }

    fn on_m(&mut self, op: Op, ty: Type, src: Value) -> Value {
        self.form(op, ty, [None, Some(src), None], None)
    }

    pub(super) fn negated(&mut self, src: Value) -> Value {
        let ty = self.to.ty(src);
        self.on_m(Op::alu(Alu::Sub, width_of(ty)).n(ZR), ty, src)
    }

    pub(super) fn fma(&mut self, id: ir::Value) -> Value {
        let node = &self.graph[id];
        let inputs = [0, 1, 2].map(|index| self.to.value(node.args[index]));
        self.op(Op::fmadd(width_of(node.ty)), node.ty, &inputs)
    }

    pub(super) fn binary(&mut self, op: Binary, id: ir::Value) -> Value {
        let node = &self.graph[id];
        let (ty, width, left, right) = (node.ty, width_of(node.ty), node.args[0], node.args[1]);
        match [left, right].map(|it| self.folding.fate(it) == Fate::Folded) {
            [true, _] => return self.with_folded(op, right, left),
            [_, true] => return self.with_folded(op, left, right),
            _ => {}
        }
        let a = self.to.value(left);
        if let Some(result) = self.graph.as_integer(right).and_then(|b| self.with_constant(op, left, a, b)) {
            return result;
        }
        let mut b = self.to.value(right);
        let instruction = match (op, ty.is_floating()) {
            (Binary::Add, true) => Op::fadd(width),
            (Binary::Sub, true) => Op::fsub(width),
            (Binary::Mul, true) => Op::fmul(width),
            (Binary::Div, true) => Op::fdiv(width),
            (Binary::Min, _) => Op::fmin(width),
            (Binary::Max, _) => Op::fmax(width),
            (Binary::CopySign, _) => {
                let sign =
                    self.to.constant(if ty.is_wide() { Constant::Double(1 << 63) } else { Constant::Float(1 << 31) });
                return self.form(Op::BSL, ty, [Some(b), Some(a), None], Some(sign));
            }
            (Binary::Mul, _) => Op::mul(width),
            (Binary::MulHigh | Binary::UMulHigh, _) if !ty.is_wide() => {
                let product = self.op(if op == Binary::MulHigh { Op::SMULL } else { Op::mul(X) }, Type::Long, &[a, b]);
                return self.op(Op::shift(Shift::Lsr, X, 32), ty, &[product]);
            }
            (Binary::MulHigh, _) => Op::SMULH,
            (Binary::UMulHigh, _) => Op::UMULH,
            (Binary::Div | Binary::UDiv, _) => Op::divide(op == Binary::Div, width),
            (Binary::Rem | Binary::URem, _) => {
                let quotient = self.op(Op::divide(op == Binary::Rem, width), ty, &[a, b]);
                return self.op(Op::msub(width), ty, &[quotient, b, a]);
            }
            _ if op.is_shift() => {
                if op == Binary::RotateLeft {
                    b = self.negated(b);
                }
                Op::shift_by(shift(op), width)
            }
            _ => Op::alu(alu(op), width),
        };
        self.op(instruction, ty, &[a, b])
    }

    fn with_folded(&mut self, op: Binary, other: ir::Value, folded: ir::Value) -> Value {
        let node = &self.graph[folded];
        let (ty, width, inner) = (node.ty, width_of(node.ty), self.to.value(node.args[0]));
        let known = node.args.get(1).and_then(|&it| self.graph.as_integer(it));
        if let Some((mask, lowest)) =
            self.graph.as_integer(other).zip(known).filter(|_| op == Binary::And && node.args.len() == 2)
        {
            return self.op(Op::extract(false, width, lowest as u32 % ty.bits(), mask.count_ones()), ty, &[inner]);
        }
        let other = self.to.value(other);
        let instruction = match (node.op, known) {
            (ir::Op::Binary(Binary::Mul), _) => {
                let (op, factor) = (if op == Binary::Add { Op::madd } else { Op::msub }, self.to.value(node.args[1]));
                return self.op(op(width), ty, &[inner, factor, other]);
            }
            (ir::Op::Binary(by), Some(known)) => Op::shifted(alu(op), width, shift(by), count(by, known)),
            (ir::Op::Unary(Unary::Not), _) => Op::inverted(alu(op), width),
            _ => Op::extended(alu(op), Extend::Sxtw, 0),
        };
        self.op(instruction, ty, &[other, inner])
    }

    /// `None` if the constant is best in a register. `a` is the value of `left`.
    fn with_constant(&mut self, op: Binary, left: ir::Value, a: Value, b: i64) -> Option<Value> {
        let ty = self.to.ty(a);
        let width = width_of(ty);
        Some(match op {
            Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor => {
                self.op(Op::immediate(alu(op), width, b)?, ty, &[a])
            }
            Binary::Mul if b > 1 && b.count_ones() == 1 => self.shifted(Shift::Lsl, a, b.ilog2()),
            Binary::Mul if b > 2 && (b - 1).count_ones() == 1 => {
                self.op(Op::shifted(Alu::Add, width, Shift::Lsl, b.ilog2()), ty, &[a, a])
            }
            Binary::Div | Binary::Rem if b.unsigned_abs() > 1 => {
                let quotient = self.quotient(a, b.unsigned_abs(), self.to.range(left).min < 0);
                match op {
                    Binary::Div if b > 0 => quotient,
                    Binary::Div => self.negated(quotient),
                    _ if b.unsigned_abs().is_power_of_two() => {
                        self.op(Op::shifted(Alu::Sub, width, Shift::Lsl, b.trailing_zeros()), ty, &[a, quotient])
                    }
                    _ => {
                        let divisor = self.to.constant(Constant::integer(ty, b.abs()));
                        self.op(Op::msub(width), ty, &[quotient, divisor, a])
                    }
                }
            }
            _ if op.is_shift() => self.shifted(shift(op), a, count(op, b)),
            _ => return None,
        })
    }

    fn shifted(&mut self, shift: Shift, src: Value, count: u32) -> Value {
        let ty = self.to.ty(src);
        self.op(Op::shift(shift, width_of(ty), count), ty, &[src; 2][..if shift == Shift::Ror { 2 } else { 1 }])
    }

    /// Rounded towards zero. The divisor is at least 2.
    fn quotient(&mut self, dividend: Value, divisor: u64, may_be_negative: bool) -> Value {
        let ty = self.to.ty(dividend);
        let (width, bits, (reciprocal, log)) =
            (width_of(ty), ty.bits(), backend::nodes::reciprocal(ty.bits(), divisor));
        if divisor.is_power_of_two() {
            let biased = may_be_negative.then(|| {
                let sign = self.shifted(Shift::Asr, dividend, bits - 1);
                self.op(Op::shifted(Alu::Add, width, Shift::Lsr, bits - log), ty, &[dividend, sign])
            });
            return self.shifted(Shift::Asr, biased.unwrap_or(dividend), log);
        }
        let reciprocal = self.to.constant(Constant::Long(reciprocal));
        let floor = if ty.is_wide() {
            // The reciprocal's top bit is set, so the signed product lacks one dividend.
            let high = self.op(Op::SMULH, ty, &[dividend, reciprocal]);
            let high = self.op(Op::alu(Alu::Add, X), ty, &[high, dividend]);
            self.shifted(Shift::Asr, high, log - 1)
        } else {
            let wide = may_be_negative.then(|| self.op(Op::extract(true, X, 0, 32), Type::Long, &[dividend]));
            let product = self.op(Op::mul(X), Type::Long, &[wide.unwrap_or(dividend), reciprocal]);
            // The upper half of a negative result is lost in the next step.
            self.op(Op::shift(Shift::Asr, X, bits - 1 + log), ty, &[product])
        };
        if may_be_negative {
            self.op(Op::shifted(Alu::Sub, width, Shift::Asr, bits - 1), ty, &[floor, dividend])
        } else {
            floor
        }
    }
}
