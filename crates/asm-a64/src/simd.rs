//! Instructions of Advanced SIMD (NEON), on whole registers. A lane goes by the logarithm of its size in bytes.

use crate::{Op, Shift};

const WHOLE: u32 = 1 << 30;

/// An operation on each lane, or across the lanes, without their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd {
    bits: u32,
    is_floating: bool,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $group:literal, $position:literal, $is_floating:literal:
        $($name:ident($unsigned:literal, $opcode:literal $(, $upper:literal)?))*;)*) => {
        $($(#[$doc])* impl Simd {
            $(pub const $name: Self = Self {
                bits: $group | $unsigned << 29 | $opcode << $position $(| $upper << 23)?,
                is_floating: $is_floating,
            };)*
        })*
    };
}

operations! {
    /// `d = n op m`. A product and the extremes have no lanes of 64 bits.
    0x4e20_0400, 11, false:
        ADD(0, 0x10) SUB(1, 0x10) MUL(0, 0x13) SMAX(0, 0x0c) SMIN(0, 0x0d) UMAX(1, 0x0c) UMIN(1, 0x0d)
        SQADD(0, 0x01) UQADD(1, 0x01) SQSUB(0, 0x05) UQSUB(1, 0x05) SSHL(0, 0x08) USHL(1, 0x08) ADDP(0, 0x17)
        CMEQ(1, 0x11) CMGT(0, 0x06) CMHI(1, 0x06) CMGE(0, 0x07) CMHS(1, 0x07);
    /// The same in floating point. `FMLA` adds the product to `d`.
    0x4e20_0400, 11, true:
        FADD(0, 0x1a) FSUB(0, 0x1a, 1) FMUL(1, 0x1b) FDIV(1, 0x1f) FMAX(0, 0x1e) FMIN(0, 0x1e, 1) FMLA(0, 0x19)
        FCMEQ(0, 0x1c) FCMGE(1, 0x1c) FCMGT(1, 0x1c, 1);
    /// `d = op n`.
    0x4e20_0800, 12, false:
        REV64(0, 0x00) REV32(1, 0x00) REV16(0, 0x01) UADDLP(1, 0x02) CLZ(1, 0x04) CNT(0, 0x05)
        ABS(0, 0x0b) NEG(1, 0x0b);
    0x4e20_0800, 12, true:
        FABS(0, 0x0f, 1) FNEG(1, 0x0f, 1) FSQRT(1, 0x1f, 1) FRINTN(0, 0x18) FRINTM(0, 0x19) FRINTP(0, 0x18, 1)
        SCVTF(0, 0x1d) FCVTZS(0, 0x1b, 1);
    /// Into the low half of `d`, by the narrow lane.
    0x0e20_0800, 12, false: XTN(0, 0x12) SQXTN(0, 0x14);
    /// Between the low half of one register and all of another, by the wide lane.
    0x0e20_0800, 12, true: FCVTN(0, 0x16) FCVTL(0, 0x17);
    /// Across the lanes, which have under 64 bits, into the lowest.
    0x4e30_0800, 12, false: ADDV(0, 0x1b) SMAXV(0, 0x0a) SMINV(0, 0x1a) UMAXV(1, 0x0a) UMINV(1, 0x1a);
}

impl Simd {
    pub const fn on(self, lane: u8) -> Op {
        Op(self.bits | (if self.is_floating { lane as u32 - 2 } else { lane as u32 }) << 22)
    }
}

/// The field that names a lane and its size.
const fn element(lane: u8, index: u8) -> u32 {
    ((index as u32) << 1 | 1) << lane << 16
}

impl Op {
    pub const VECTOR_AND: Self = Self(0x4e20_1c00);
    pub const VECTOR_ORR: Self = Self(0x4ea0_1c00);
    pub const VECTOR_EOR: Self = Self(0x6e20_1c00);
    pub const VECTOR_NOT: Self = Self(0x6e20_5800);
    /// Reverses the bits of each byte.
    pub const VECTOR_RBIT: Self = Self(0x6e60_5800);
    /// Each bit of `d` chooses that of `n` if it is set, and that of `m` if not.
    pub const BSL: Self = Self(0x6e60_1c00);
    /// Each byte of `m` chooses one of `n`, or zero if it is above 15.
    pub const TBL: Self = Self(0x4e00_0000);
    pub const ZEROS: Self = Self(0x6f00_e400);
    pub const ONES: Self = Self(0x6f07_e7e0);

    /// `d` gets the bytes of `n` from this one on, and then those of `m`.
    pub const fn ext(byte: u32) -> Self {
        Self(0x6e00_0000 | byte << 11)
    }

    /// The count is below the bits of a lane, and a shift to the right has at least 1.
    pub const fn shift_lanes(shift: Shift, lane: u8, count: u32) -> Self {
        let bits = 8 << lane;
        Self(match shift {
            Shift::Lsl => 0x4f00_5400 | (bits + count) << 16,
            Shift::Lsr => 0x6f00_0400 | (2 * bits - count) << 16,
            Shift::Asr => 0x4f00_0400 | (2 * bits - count) << 16,
            Shift::Ror => panic!("lanes do not rotate"),
        })
    }

    /// Doubles the size of the lanes in the low half of `n`.
    pub const fn widen(is_signed: bool, lane: u8) -> Self {
        Self(0x0f00_a400 | (!is_signed as u32) << 29 | 8 << lane << 16)
    }

    /// The general register `n` in each lane.
    pub const fn dup(lane: u8) -> Self {
        Self(0x4e00_0c00 | element(lane, 0))
    }

    /// One lane of `n` in each lane.
    pub const fn dup_lane(lane: u8, index: u8) -> Self {
        Self(0x4e00_0400 | element(lane, index))
    }

    /// Into the general register `d`.
    pub const fn umov(lane: u8, index: u8) -> Self {
        Self(0x0e00_3c00 | if lane == 3 { WHOLE } else { 0 } | element(lane, index))
    }

    /// The same with the sign, for a lane of under 32 bits.
    pub const fn smov(lane: u8, index: u8) -> Self {
        Self(0x0e00_2c00 | element(lane, index))
    }

    /// From the general register `n`. The other lanes of `d` stay.
    pub const fn ins(lane: u8, index: u8) -> Self {
        Self(0x4e00_1c00 | element(lane, index))
    }
}
