//! Arithmetic, comparisons and choices, lane by lane.

use asm_x64::encoder::{Rounding, Vex};
use compiler::ir::{Condition, Lanewise, Storage};
use regalloc::Value;

use super::Shape;
use super::bits::Count;
use crate::lir::{Source, Tail, lanewise_instruction, length_of};
use crate::select::Selector;

impl Selector<'_> {
    pub(super) fn unary_lanes(&mut self, op: Lanewise, of: Shape, a: Value) -> Value {
        const QUIET: u8 = 8;
        let mut round = |mode| self.op1_with(of.either(Vex::VROUNDPS, Vex::VROUNDPD), of, a, mode as u8 | QUIET);
        match op {
            Lanewise::Floor => round(Rounding::Down),
            Lanewise::Ceil => round(Rounding::Up),
            Lanewise::Rint => round(Rounding::Nearest),
            Lanewise::Sqrt => self.op1(of.either(Vex::VSQRTPS, Vex::VSQRTPD), of, a),
            Lanewise::Neg if of.is_floating() => self.op2_splat(Vex::VPXOR, of, a, of.sign()),
            Lanewise::Abs if of.is_floating() => self.op2_splat(Vex::VPAND, of, a, !of.sign()),
            Lanewise::Neg => {
                let zero = self.splat(of, 0);
                self.binary_lanes(Lanewise::Sub, of, zero, a)
            }
            Lanewise::Abs if of.lane == Storage::I64 => {
                let negated = self.unary_lanes(Lanewise::Neg, of, a);
                self.blend(of, a, negated, a)
            }
            Lanewise::Abs => self.op1(of.pick([Vex::VPABSB, Vex::VPABSW, Vex::VPABSD]), of, a),
            Lanewise::BitCount => self.count_ones(of, a),
            Lanewise::LeadingZeros => self.leading_zeros(of, a),
            Lanewise::TrailingZeros => self.trailing_zeros(of, a),
            Lanewise::ReverseBits => self.reverse_bits(of, a),
            Lanewise::ReverseBytes => self.reverse_bytes(of, a),
            _ => unreachable!("{op:?} has other operands"),
        }
    }

    /// `b` is in memory only if the operation is one instruction.
    pub(super) fn binary_lanes(&mut self, op: Lanewise, of: Shape, a: Value, b: impl Into<Source<Value>>) -> Value {
        use Lanewise::*;
        let b = match (lanewise_instruction(op, of.lane), b.into()) {
            (Some(instruction), b) => return self.op2(instruction, of, a, b),
            (None, Source::Value(b)) => b,
            _ => unreachable!("a load was folded into {op:?}"),
        };
        match op {
            Mul if of.lane == Storage::I8 => self.multiply_bytes(of, a, b),
            Mul => self.multiply_longs(of, a, b),
            Min | Max if of.is_floating() => self.floating_extreme(op, of, a, b),
            Min | Max | UMin | UMax => {
                let order = if matches!(op, Min | Max) { Condition::Gt } else { Condition::UGt };
                let is_greater = self.compare_lanes(order, of, a, b);
                if matches!(op, Min | UMin) {
                    self.blend(of, is_greater, b, a)
                } else {
                    self.blend(of, is_greater, a, b)
                }
            }
            USaturatingAdd => {
                let room = self.not(of, a);
                let addend = self.binary_lanes(UMin, of, b, room);
                self.binary_lanes(Add, of, a, addend)
            }
            USaturatingSub => {
                let greater = self.binary_lanes(UMax, of, a, b);
                self.binary_lanes(Sub, of, greater, b)
            }
            SaturatingAdd | SaturatingSub => self.saturating(op == SaturatingAdd, of, a, b),
            _ => unreachable!("{op:?} has other operands"),
        }
    }

    /// The even and the odd bytes are multiplied apart, as words.
    fn multiply_bytes(&mut self, of: Shape, a: Value, b: Value) -> Value {
        let words = of.with(Storage::I16);
        let products = self.op2(Vex::VPMULLW, words, a, b);
        let even = self.op2_splat(Vex::VPAND, words, products, 0x00ff);
        let (a, b) = (self.op1_with(Vex::VPSRLW_BY, words, a, 8), self.op2_splat(Vex::VPAND, words, b, 0xff00));
        let odd = self.op2(Vex::VPMULLW, words, a, b);
        self.op2(Vex::VPOR, of, even, odd)
    }

    fn multiply_longs(&mut self, of: Shape, a: Value, b: Value) -> Value {
        let [first, second] = [(a, b), (b, a)].map(|(a, b)| {
            let high = self.shift_lanes(Lanewise::UShr, of, a, Count::Known(32));
            self.op2(Vex::VPMULUDQ, of, high, b)
        });
        let middle = self.op2(Vex::VPADDQ, of, first, second);
        let (high, low) = (self.op1_with(Vex::VPSLLQ_BY, of, middle, 32), self.op2(Vex::VPMULUDQ, of, a, b));
        self.op2(Vex::VPADDQ, of, high, low)
    }

    /// The instruction gives `b` for a tie and for NaN. Java orders the two zeros, and prefers a NaN in `a`.
    fn floating_extreme(&mut self, op: Lanewise, of: Shape, a: Value, b: Value) -> Value {
        let (instruction, tie, inner, outer) = match op {
            Lanewise::Min => (of.either(Vex::VMINPS, Vex::VMINPD), Condition::Eq, Vex::VPAND, Vex::VPOR),
            _ => (of.either(Vex::VMAXPS, Vex::VMAXPD), Condition::Ne, Vex::VPOR, Vex::VPAND),
        };
        let (extreme, ties) = (self.op2(instruction, of, a, b), self.compare_lanes(tie, of, a, b));
        let tied = self.op2(inner, of, ties, a);
        let (ordered, is_nan) = (self.op2(outer, of, extreme, tied), self.compare_lanes(Condition::Ne, of, a, a));
        self.blend(of, is_nan, a, ordered)
    }

    /// An overflow shows in the signs, and goes in the direction of `a`'s.
    fn saturating(&mut self, adds: bool, of: Shape, a: Value, b: Value) -> Value {
        let wrapped = self.binary_lanes(if adds { Lanewise::Add } else { Lanewise::Sub }, of, a, b);
        let flipped = self.op2(Vex::VPXOR, of, a, wrapped);
        let possible = self.op2(Vex::VPXOR, of, b, if adds { wrapped } else { a });
        let overflows = self.op2(Vex::VPAND, of, flipped, possible);
        let (least, greatest) = (self.splat(of, of.sign()), self.splat(of, !of.sign()));
        let limit = self.blend(of, a, least, greatest);
        self.blend(of, overflows, limit, wrapped)
    }

    pub(super) fn compare_lanes(&mut self, condition: Condition, of: Shape, a: Value, b: Value) -> Value {
        use Condition::*;
        if of.is_floating() {
            let predicate = match condition {
                Eq => 0x00,
                Ne => 0x04,
                Lt => 0x11,
                Le => 0x12,
                UGe => 0x15,
                UGt => 0x16,
                ULt => 0x19,
                ULe => 0x1a,
                Ge => 0x1d,
                Gt => 0x1e,
                _ => unreachable!("{condition:?} is no order"),
            };
            let op = of.either(Vex::VCMPPS, Vex::VCMPPD).on(length_of(of.ty));
            return self.instruction(op, of.ty, Some(a), b.into(), Tail::Immediate(predicate));
        }
        match condition {
            Eq => self.op2(of.pick([Vex::VPCMPEQB, Vex::VPCMPEQW, Vex::VPCMPEQD, Vex::VPCMPEQQ]), of, a, b),
            Gt => self.op2(of.pick([Vex::VPCMPGTB, Vex::VPCMPGTW, Vex::VPCMPGTD, Vex::VPCMPGTQ]), of, a, b),
            Lt | ULt => self.compare_lanes(condition.swapped(), of, b, a),
            UGt => {
                let [a, b] = [a, b].map(|it| self.op2_splat(Vex::VPXOR, of, it, of.sign()));
                self.compare_lanes(Gt, of, a, b)
            }
            _ => {
                let fails = self.compare_lanes(condition.negated(of.lane.ty()), of, a, b);
                self.not(of, fails)
            }
        }
    }

    /// Of a lane of 32 or 64 bits, only the sign counts.
    pub(super) fn blend(&mut self, of: Shape, mask: Value, if_set: Value, if_clear: Value) -> Value {
        let op = of.pick([Vex::VPBLENDVB, Vex::VPBLENDVB, Vex::VBLENDVPS, Vex::VBLENDVPD]).on(length_of(of.ty));
        self.instruction(op, of.ty, Some(if_clear), if_set.into(), Tail::Register(mask))
    }
}
