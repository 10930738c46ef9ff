//! The instructions with a VEX prefix: AVX2, FMA and BMI2.

use super::{Encoder, Gpr, Rm, Shift, Width};

/// All of such an instruction but its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vex {
    /// None, `66`, `f3` or `f2`, by their numbers in the prefix.
    prefix: u8,
    /// `0f`, `0f 38` or `0f 3a`, numbered from 1.
    map: u8,
    opcode: u8,
    wide: bool,
    /// Whether it works on 256 bits.
    long: bool,
}

impl Vex {
    pub const LOAD: Self = Self::new(2, 1, 0x6f);
    pub const STORE: Self = Self::new(2, 1, 0x7f);
    pub const AND: Self = Self::integer(1, 0xdb);
    pub const OR: Self = Self::integer(1, 0xeb);
    pub const XOR: Self = Self::integer(1, 0xef);
    pub const EQUAL_DWORDS: Self = Self::integer(1, 0x76);
    pub const MIN_DWORDS: Self = Self::integer(2, 0x39);
    pub const MAX_DWORDS: Self = Self::integer(2, 0x3d);
    pub const MULTIPLY_WORDS: Self = Self::integer(1, 0xd5);
    pub const MULTIPLY_DWORDS: Self = Self::integer(2, 0x40);
    /// Inverts its first source.
    pub const AND_NOT: Self = Self::integer(1, 0xdf);
    pub const INTS_TO_FLOATS: Self = Self::new(0, 1, 0x5b);
    /// Gives the least integer for NaN and for values out of range.
    pub const FLOATS_TO_INTS: Self = Self::new(2, 1, 0x5b);
    /// Takes the number of a predicate as an immediate.
    pub const COMPARE_FLOATS: Self = Self::new(0, 1, 0xc2);
    /// These two take an immediate. The first has its destination last.
    pub const EXTRACT_HALF: Self = Self::integer(3, 0x39);
    pub const SHUFFLE_DWORDS: Self = Self::integer(1, 0x70);

    const fn new(prefix: u8, map: u8, opcode: u8) -> Self {
        Self { prefix, map, opcode, wide: false, long: true }
    }

    const fn integer(map: u8, opcode: u8) -> Self {
        Self::new(1, map, opcode)
    }

    pub const fn add(lane: Width) -> Self {
        Self::integer(1, [0xfc, 0xfd, 0xfe, 0xd4][lane as usize])
    }

    pub const fn subtract(lane: Width) -> Self {
        Self::integer(1, 0xf8 + lane as u8)
    }

    /// The vector form of a scalar instruction.
    pub const fn floating(op: super::Scalar, precision: Width) -> Self {
        Self::new(matches!(precision, Width::Qword) as u8, 1, op as u8)
    }

    /// Adds the product of two scalars to a third.
    pub const fn add_product(precision: Width) -> Self {
        Self { wide: matches!(precision, Width::Qword), long: false, ..Self::new(1, 2, 0xb9) }
    }

    pub const fn broadcast(lane: Width) -> Self {
        Self::integer(2, [0x78, 0x79, 0x58, 0x59][lane as usize])
    }

    /// Loads narrow elements into wider lanes.
    pub const fn extend(signed: bool, from: Width, to: Width) -> Self {
        let first = [0, 3, 5][from as usize] + to as u8 - from as u8 - 1;
        Self::integer(2, if signed { 0x20 } else { 0x30 } + first)
    }

    /// From a general register or memory to the low lane.
    pub const fn from_bits(width: Width) -> Self {
        Self { wide: matches!(width, Width::Qword), long: false, ..Self::integer(1, 0x6e) }
    }

    /// The other way, with its destination last.
    pub const fn to_bits(width: Width) -> Self {
        Self { opcode: 0x7e, ..Self::from_bits(width) }
    }
}

impl Encoder {
    /// The operands are numbers of registers. An instruction with only two takes 0 for `second`.
    pub fn vex(&mut self, op: Vex, first: u8, second: u8, last: impl Into<Rm>) {
        let last = last.into();
        let (index, base) = last.registers();
        let extensions = !((first >> 3) << 2 | (index >> 3) << 1 | base >> 3) & 7;
        let tail = (!second & 15) << 3 | u8::from(op.long) << 2 | op.prefix;
        if extensions & 3 == 3 && op.map == 1 && !op.wide {
            self.data(&[0xc5, (extensions >> 2) << 7 | tail, op.opcode]);
        } else {
            self.data(&[0xc4, extensions << 5 | op.map, u8::from(op.wide) << 7 | tail, op.opcode]);
        }
        self.operands(first, last, 0);
    }

    /// The same for registers, with an immediate.
    pub fn vex_immediate(&mut self, op: Vex, first: u8, second: u8, last: u8, immediate: u8) {
        self.vex(op, first, second, Rm::Register(last));
        self.data(&[immediate]);
    }

    /// Shifts each lane. There is no arithmetic shift of 64 bits.
    pub fn shift_lanes(&mut self, op: Shift, lane: Width, dst: u8, src: u8, count: u8) {
        let extension = match op {
            Shift::Shr => 2,
            Shift::Sar => 4,
            Shift::Shl => 6,
            Shift::Rol | Shift::Ror => unreachable!("lanes do not rotate"),
        };
        self.vex_immediate(Vex::integer(1, 0x70 + lane as u8), extension, dst, src, count);
    }

    /// Ends the use of 256 bits, which would slow down the older instructions that follow.
    pub fn zero_upper_halves(&mut self) {
        self.data(&[0xc5, 0xf8, 0x77]);
    }

    /// `shlx` and its kin, which take their count from any register.
    pub fn shift_by(&mut self, op: Shift, width: Width, dst: Gpr, src: impl Into<Rm>, count: Gpr) {
        let prefix = match op {
            Shift::Shl => 1,
            Shift::Sar => 2,
            Shift::Shr => 3,
            Shift::Rol | Shift::Ror => unreachable!("only `cl` counts a rotation"),
        };
        self.vex(Vex { wide: width == Width::Qword, long: false, ..Vex::new(prefix, 2, 0xf7) }, dst.0, count.0, src);
    }
}
