//! Shifts, and the counting and reversing of bits, lane by lane.

use asm_x64::encoder::Vex;
use compiler::ir::{self, Lanewise, Storage, Type};
use regalloc::Value;

use super::Shape;
use crate::select::Selector;

/// How far a shift goes.
#[derive(Clone, Copy)]
pub(super) enum Count {
    Known(u8),
    /// In the low 64 bits of a vector.
    Uniform(Value),
    ByLane(Value),
}

impl Selector<'_> {
    pub(super) fn count(&mut self, id: ir::Value) -> Count {
        match self.graph.as_integer(id) {
            Some(count) => Count::Known(count as u8),
            None if self.graph.ty(id).is_vector() => Count::ByLane(self.lanes(id)),
            None => {
                let count = self.value(id);
                Count::Uniform(self.op1(Vex::VMOVD_IN, Shape { ty: Type::V128, lane: Storage::I32 }, count))
            }
        }
    }

    pub(super) fn shift_lanes(&mut self, op: Lanewise, of: Shape, a: Value, count: Count) -> Value {
        use {Lanewise::*, Storage::*};
        // By an immediate, by a register, and by lane.
        let [known, uniform, by_lane] = match (op, of.lane, count) {
            (Shr, I8 | I64, _) | (Shr, I16, Count::ByLane(_)) => return self.shift_with_sign(of, a, count),
            (_, I8 | I16, Count::ByLane(counts)) => return self.shift_in_pairs(op, of, a, counts),
            (_, I8, _) => return self.shift_bytes(op, of, a, count),
            (Shl, I16, _) => [Vex::VPSLLW_BY, Vex::VPSLLW, Vex::VPSLLW],
            (Shl, I32, _) => [Vex::VPSLLD_BY, Vex::VPSLLD, Vex::VPSLLVD],
            (Shl, ..) => [Vex::VPSLLQ_BY, Vex::VPSLLQ, Vex::VPSLLVQ],
            (UShr, I16, _) => [Vex::VPSRLW_BY, Vex::VPSRLW, Vex::VPSRLW],
            (UShr, I32, _) => [Vex::VPSRLD_BY, Vex::VPSRLD, Vex::VPSRLVD],
            (UShr, ..) => [Vex::VPSRLQ_BY, Vex::VPSRLQ, Vex::VPSRLVQ],
            (_, I16, _) => [Vex::VPSRAW_BY, Vex::VPSRAW, Vex::VPSRAW],
            _ => [Vex::VPSRAD_BY, Vex::VPSRAD, Vex::VPSRAVD],
        };
        match count {
            Count::Known(count) => self.op1_with(known, of, a, count),
            Count::Uniform(count) => self.op2(uniform, of, a, count),
            Count::ByLane(counts) => self.op2(by_lane, of, a, counts),
        }
    }

    /// Shifts in zeros, and extends the sign from where it has got to.
    fn shift_with_sign(&mut self, of: Shape, a: Value, count: Count) -> Value {
        let sign = if let Count::Known(count) = count {
            self.splat(of, of.sign() >> count)
        } else {
            let sign = self.splat(of, of.sign());
            self.shift_lanes(Lanewise::UShr, of, sign, count)
        };
        let shifted = self.shift_lanes(Lanewise::UShr, of, a, count);
        let biased = self.op2(Vex::VPXOR, of, shifted, sign);
        self.binary_lanes(Lanewise::Sub, of, biased, sign)
    }

    /// Shifts words, and clears the bits that came from the other byte.
    fn shift_bytes(&mut self, op: Lanewise, of: Shape, a: Value, count: Count) -> Value {
        let words = of.with(Storage::I16);
        let kept = if let Count::Known(count) = count {
            self.splat(of, if op == Lanewise::Shl { 0xff << count } else { 0xff >> count })
        } else {
            let byte = self.splat(words, 0xff);
            let shifted = self.shift_lanes(op, words, byte, count);
            self.op1(Vex::VPBROADCASTB, of, shifted)
        };
        let shifted = self.shift_lanes(op, words, a, count);
        self.op2(Vex::VPAND, of, shifted, kept)
    }

    /// Shifts the even and the odd lanes apart, in lanes of twice the size.
    fn shift_in_pairs(&mut self, op: Lanewise, of: Shape, a: Value, counts: Value) -> Value {
        let (pairs, bits) = (of.with(Storage::integer(of.lane.shift() + 1)), of.lane.bits());
        let low = (1 << bits) - 1;
        let even_counts = self.op2_splat(Vex::VPAND, pairs, counts, low);
        let odd_counts = self.shift_lanes(Lanewise::UShr, pairs, counts, Count::Known(bits as u8));
        let [even, odd] = [(low, even_counts), (!low, odd_counts)].map(|(own, counts)| {
            let alone = self.op2_splat(Vex::VPAND, pairs, a, own);
            let shifted = self.shift_lanes(op, pairs, alone, Count::ByLane(counts));
            self.op2_splat(Vex::VPAND, pairs, shifted, own)
        });
        self.op2(Vex::VPOR, of, even, odd)
    }

    /// In each byte, the sum of what a function gives for its low and for its high four bits.
    fn by_nibbles(&mut self, of: Shape, a: Value, function: impl Fn(u8) -> u8) -> Value {
        let bytes = of.with(Storage::I8);
        let low = self.op2_splat(Vex::VPAND, bytes, a, 0xf);
        let high = self.shift_lanes(Lanewise::UShr, bytes, a, Count::Known(4));
        let [low, high] = [(low, 0), (high, 4)].map(|(nibbles, position)| {
            let table = self.literal(bytes, |number| function((number as u8 % 16) << position).into());
            self.op2(Vex::VPSHUFB, bytes, table, nibbles)
        });
        self.op2(Vex::VPADDB, bytes, low, high)
    }

    pub(super) fn count_ones(&mut self, of: Shape, a: Value) -> Value {
        let counts = self.by_nibbles(of, a, |bits| bits.count_ones() as u8);
        match of.lane {
            Storage::I8 => counts,
            Storage::I64 => self.op2_splat(Vex::VPSADBW, of, counts, 0),
            lane => {
                let words = self.op2_splat(Vex::VPMADDUBSW, of.with(Storage::I8), counts, 1);
                if lane == Storage::I16 {
                    words
                } else {
                    self.op2_splat(Vex::VPMADDWD, of.with(Storage::I16), words, 1)
                }
            }
        }
    }

    pub(super) fn trailing_zeros(&mut self, of: Shape, a: Value) -> Value {
        let ones = self.splat(of, u64::MAX);
        let less = self.binary_lanes(Lanewise::Add, of, a, ones);
        let below = self.op2(Vex::VPANDN, of, a, less);
        self.count_ones(of, below)
    }

    pub(super) fn leading_zeros(&mut self, of: Shape, a: Value) -> Value {
        match of.lane {
            // The exponent of the number as a `float`. A cleared bit keeps that from being rounded up, and a sign makes
            // the subtraction saturate.
            Storage::I32 => {
                const EXPONENT_OF_TOP_BIT: u64 = 127 + 31;
                let shifted = self.op1_with(Vex::VPSRLD_BY, of, a, 8);
                let sparse = self.op2(Vex::VPANDN, of, shifted, a);
                let floats = self.op1(Vex::VCVTDQ2PS, of, sparse);
                let (top, exponents) =
                    (self.splat(of, EXPONENT_OF_TOP_BIT), self.op1_with(Vex::VPSRLD_BY, of, floats, 23));
                let zeros = self.op2(Vex::VPSUBUSW, of, top, exponents);
                self.op2_splat(Vex::VPMINSD, of, zeros, 32)
            }
            // The low half counts if the high one is zero.
            Storage::I64 => {
                let halves = self.leading_zeros(of.with(Storage::I32), a);
                let high = self.op1_with(Vex::VPSRLQ_BY, of, halves, 32);
                let counts = self.op2_splat(Vex::VPCMPEQD, of, high, 1 << 32 | 32);
                let low = self.op2(Vex::VPAND, of, halves, counts);
                self.op2(Vex::VPADDQ, of, high, low)
            }
            lane => {
                let smeared = (0..lane.bits().ilog2()).fold(a, |bits, step| {
                    let shifted = self.shift_lanes(Lanewise::UShr, of, bits, Count::Known(1 << step));
                    self.op2(Vex::VPOR, of, bits, shifted)
                });
                let above = self.not(of, smeared);
                self.count_ones(of, above)
            }
        }
    }

    pub(super) fn reverse_bits(&mut self, of: Shape, a: Value) -> Value {
        let bytes = self.by_nibbles(of, a, u8::reverse_bits);
        self.reverse_bytes(of, bytes)
    }

    pub(super) fn reverse_bytes(&mut self, of: Shape, a: Value) -> Value {
        if of.lane == Storage::I8 {
            return a;
        }
        let order = self.literal(of.with(Storage::I8), |number| u64::from((number % 16) ^ (of.lane.bits() / 8 - 1)));
        self.op2(Vex::VPSHUFB, of, a, order)
    }
}
