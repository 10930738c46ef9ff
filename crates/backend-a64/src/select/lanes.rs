//! Operations on each lane of a vector by itself.

use asm_a64::{Op, Shift, Simd, Width};
use compiler::ir::{self, Condition, Lanewise, Storage, Type};
use regalloc::Value;

use super::Selector;
use super::vector::Shape;

impl Selector<'_> {
    /// Not a shift.
    pub(super) fn lanewise(&mut self, op: Lanewise, of: Shape, args: &[Value]) -> Value {
        use Lanewise::*;
        let (lane, is_long) = (of.lane.shift(), of.lane == Storage::I64);
        let simd = match (op, of.lane.ty().is_floating()) {
            (And, _) => return self.op(Op::VECTOR_AND, of.ty, args),
            (Or, _) => return self.op(Op::VECTOR_ORR, of.ty, args),
            (Xor, _) => return self.op(Op::VECTOR_EOR, of.ty, args),
            (Fma, _) => {
                return self.form(Simd::FMLA.on(lane), of.ty, [Some(args[0]), Some(args[1]), None], Some(args[2]));
            }
            (Mul, _) if is_long => return self.one_by_one(Op::mul(Width::X), of, args),
            (LeadingZeros, _) if is_long => return self.one_by_one(Op::clz(Width::X), of, args),
            (Min | Max | UMin | UMax, _) if is_long => {
                let order = if matches!(op, Min | Max) { Condition::Gt } else { Condition::UGt };
                let (mask, wanted) =
                    (self.compare_lanes(order, of, args[0], args[1]), usize::from(matches!(op, Min | UMin)));
                return self.blend(of, mask, args[wanted], args[1 - wanted]);
            }
            (BitCount, _) => {
                let steps = [Simd::CNT.on(0)].into_iter().chain((0..lane).map(|lane| Simd::UADDLP.on(lane)));
                return steps.fold(args[0], |counts, step| self.op(step, of.ty, &[counts]));
            }
            (TrailingZeros, _) => {
                let reversed = self.lanewise(ReverseBits, of, args);
                return self.lanewise(LeadingZeros, of, &[reversed]);
            }
            (ReverseBits, _) => {
                let bytes = self.lanewise(ReverseBytes, of, args);
                return self.op(Op::VECTOR_RBIT, of.ty, &[bytes]);
            }
            (ReverseBytes, _) if lane == 0 => return args[0],
            (ReverseBytes, _) => {
                return self.op([Simd::REV16, Simd::REV32, Simd::REV64][usize::from(lane - 1)].on(0), of.ty, args);
            }
            (Neg, true) => Simd::FNEG,
            (Abs, true) => Simd::FABS,
            (Add, true) => Simd::FADD,
            (Sub, true) => Simd::FSUB,
            (Mul, true) => Simd::FMUL,
            (Min, true) => Simd::FMIN,
            (Max, true) => Simd::FMAX,
            (Div, _) => Simd::FDIV,
            (Sqrt, _) => Simd::FSQRT,
            (Floor, _) => Simd::FRINTM,
            (Ceil, _) => Simd::FRINTP,
            (Rint, _) => Simd::FRINTN,
            (Neg, _) => Simd::NEG,
            (Abs, _) => Simd::ABS,
            (LeadingZeros, _) => Simd::CLZ,
            (Add, _) => Simd::ADD,
            (Sub, _) => Simd::SUB,
            (Mul, _) => Simd::MUL,
            (Min, _) => Simd::SMIN,
            (Max, _) => Simd::SMAX,
            (UMin, _) => Simd::UMIN,
            (UMax, _) => Simd::UMAX,
            (SaturatingAdd, _) => Simd::SQADD,
            (SaturatingSub, _) => Simd::SQSUB,
            (USaturatingAdd, _) => Simd::UQADD,
            (USaturatingSub, _) => Simd::UQSUB,
            (Shl | Shr | UShr, _) => unreachable!("a shift has a count"),
        };
        self.op(simd.on(lane), of.ty, args)
    }

    /// For two lanes of 64 bits, in general registers.
    fn one_by_one(&mut self, op: Op, of: Shape, args: &[Value]) -> Value {
        let [low, high] = [0, 1].map(|index| {
            let scalars: Vec<_> = args.iter().map(|&arg| self.extract(of.lane, arg, index)).collect();
            self.op(op, Type::Long, &scalars)
        });
        let vector = self.op(Op::bits_to_float(Width::X), of.ty, &[low]);
        self.form(Op::ins(3, 1), of.ty, [Some(high), None, None], Some(vector))
    }

    /// `count` is the value of `node`. The machine shifts to the right by a negative count.
    pub(super) fn shift_lanes(
        &mut self,
        op: Lanewise,
        of: Shape,
        a: Value,
        node: ir::Value,
        mut count: Value,
    ) -> Value {
        let (lane, shift) = (
            of.lane.shift(),
            match op {
                Lanewise::Shl => Shift::Lsl,
                Lanewise::Shr => Shift::Asr,
                _ => Shift::Lsr,
            },
        );
        match self.graph.as_integer(node) {
            Some(0) => return a,
            Some(known) => return self.op(Op::shift_lanes(shift, lane, known as u32), of.ty, &[a]),
            // Only the low byte of each lane counts.
            None if !self.to.ty(count).is_vector() => count = self.op(Op::dup(0), of.ty, &[count]),
            None => {}
        }
        if shift != Shift::Lsl {
            count = self.op(Simd::NEG.on(0), of.ty, &[count]);
        }
        self.op(if shift == Shift::Asr { Simd::SSHL } else { Simd::USHL }.on(lane), of.ty, &[a, count])
    }

    pub(super) fn compare_lanes(&mut self, condition: Condition, of: Shape, a: Value, b: Value) -> Value {
        use Condition::*;
        let simd = match (condition, of.lane.ty().is_floating()) {
            (Lt | Le, _) | (ULt | ULe, false) => return self.compare_lanes(condition.swapped(), of, b, a),
            (Eq, false) => Simd::CMEQ,
            (Gt, false) => Simd::CMGT,
            (Ge, false) => Simd::CMGE,
            (UGt, false) => Simd::CMHI,
            (UGe, false) => Simd::CMHS,
            (Eq, true) => Simd::FCMEQ,
            (Gt, true) => Simd::FCMGT,
            (Ge, true) => Simd::FCMGE,
            _ => {
                assert!(condition.is_order(), "lanes have no {condition:?}");
                let fails = self.compare_lanes(condition.negated(of.lane.ty()), of, a, b);
                return self.op(Op::VECTOR_NOT, of.ty, &[fails]);
            }
        };
        self.op(simd.on(of.lane.shift()), of.ty, &[a, b])
    }
}
