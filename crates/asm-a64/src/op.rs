//! Instructions on scalars in registers.

use crate::reg::ZR;

/// Of an integer. In floating point, `W` is single precision and `X` is double.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    W,
    X,
}

impl Width {
    pub const fn bits(self) -> u32 {
        32 << self as u32
    }

    /// The logarithm of the size in bytes.
    pub const fn shift(self) -> u8 {
        2 + self as u8
    }

    const fn size_flag(self) -> u32 {
        (self as u32) << 31
    }

    const fn precision(self) -> u32 {
        (self as u32) << 22
    }
}

/// A condition on the flags, in the order of its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cond {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
}

impl Cond {
    pub const fn negate(self) -> Self {
        use Cond::*;
        [Ne, Eq, Lo, Hs, Pl, Mi, Vc, Vs, Ls, Hi, Lt, Ge, Le, Gt][self as usize]
    }
}

/// By the top byte of the form with a shifted register. Those that end in `s` set the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add = 0x0b,
    Adds = 0x2b,
    Sub = 0x4b,
    Subs = 0x6b,
    And = 0x0a,
    Orr = 0x2a,
    Eor = 0x4a,
    Ands = 0x6a,
}

impl Alu {
    pub(crate) const fn is_logical(self) -> bool {
        self as u32 & 1 == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Lsl,
    Lsr,
    Asr,
    Ror,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extend {
    Uxtx = 3,
    Sxtw = 6,
}

/// An instruction. Its registers are zero until they are filled in, by the names that the manual has for the fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Op(pub u32);

impl Op {
    pub const NOP: Self = Self(0xd503_201f);
    pub const ISB: Self = Self(0xd503_3fdf);
    pub const BRK: Self = Self(0xd420_0000);
    pub const RET: Self = Self(0xd65f_03c0);
    pub const BR: Self = Self(0xd61f_0000);
    pub const BLR: Self = Self(0xd63f_0000);
    /// These two have their distance in [`Self::DISTANCE`], in words.
    pub const B: Self = Self(0x1400_0000);
    pub const BL: Self = Self(0x9400_0000);
    pub const DISTANCE: u32 = (1 << 26) - 1;
    pub const SMULL: Self = Self(0x9b20_7c00);
    pub const SMULH: Self = Self(0x9b40_7c00);
    pub const UMULH: Self = Self(0x9bc0_7c00);

    /// The destination, or what a store stores.
    pub const fn d(self, register: u8) -> Self {
        self.with(register, 0)
    }

    pub const fn n(self, register: u8) -> Self {
        self.with(register, 5)
    }

    pub const fn m(self, register: u8) -> Self {
        self.with(register, 16)
    }

    /// An addend, or the second of a pair.
    pub const fn a(self, register: u8) -> Self {
        self.with(register, 10)
    }

    const fn with(self, register: u8, position: u32) -> Self {
        Self(self.0 | (register as u32 & 31) << position)
    }

    const fn sized(bits: u32, width: Width) -> Self {
        Self(bits | width.size_flag())
    }

    /// `d = n op m`.
    pub const fn alu(op: Alu, width: Width) -> Self {
        Self::shifted(op, width, Shift::Lsl, 0)
    }

    /// `d = n op (m shift count)`. Only a logical operation rotates.
    pub const fn shifted(op: Alu, width: Width, shift: Shift, count: u32) -> Self {
        Self::sized((op as u32) << 24 | (shift as u32) << 22 | (count % width.bits()) << 10, width)
    }

    /// `d = n op !m`, for a logical operation.
    pub const fn inverted(op: Alu, width: Width) -> Self {
        Self(Self::alu(op, width).0 | 1 << 21)
    }

    /// `d = n op (extend(m) << count)`, for a sum or a difference of 64 bits. `d` and `n` may be the stack pointer.
    pub const fn extended(op: Alu, extend: Extend, count: u8) -> Self {
        Self::sized((op as u32) << 24 | 1 << 21 | (extend as u32) << 13 | (count as u32) << 10, Width::X)
    }

    /// `d = n op value`, if an instruction can hold the value. The flags are as if it were in a register.
    pub fn immediate(op: Alu, width: Width, value: i64) -> Option<Self> {
        let operation = (op as u32 & 0x60) << 24;
        if op.is_logical() {
            return Some(Self::sized(0x1200_0000 | operation | bit_pattern(width, value as u64)? << 10, width));
        }
        let value = if width == Width::W { (value as i32).into() } else { value };
        let field = match value.unsigned_abs() {
            small @ ..0x1000 => small,
            large @ ..0x100_0000 if large.is_multiple_of(0x1000) => 1 << 12 | large >> 12,
            _ => return None,
        };
        Some(Self::sized(0x1100_0000 | (operation ^ u32::from(value < 0) << 30) | (field as u32) << 10, width))
    }

    /// `d = m`.
    pub const fn mov(width: Width) -> Self {
        Self::alu(Alu::Orr, width).n(ZR)
    }

    /// These put 16 bits at `16 * part`. `movz` clears the others, `movn` then inverts all, and `movk` keeps them.
    pub const fn movz(width: Width, bits: u16, part: u32) -> Self {
        Self::sized(0x5280_0000 | part << 21 | (bits as u32) << 5, width)
    }

    pub const fn movn(width: Width, bits: u16, part: u32) -> Self {
        Self(Self::movz(width, bits, part).0 & !(1 << 30))
    }

    pub const fn movk(width: Width, bits: u16, part: u32) -> Self {
        Self(Self::movz(width, bits, part).0 | 1 << 29)
    }

    const fn bit_field(is_signed: bool, width: Width, rotation: u32, top: u32) -> Self {
        Self::sized(0x1300_0000 | (!is_signed as u32) << 30 | width.precision() | rotation << 16 | top << 10, width)
    }

    /// `d` gets `count` bits of `n` from bit `lowest` on, extended.
    pub const fn extract(is_signed: bool, width: Width, lowest: u32, count: u32) -> Self {
        Self::bit_field(is_signed, width, lowest, lowest + count - 1)
    }

    /// `d = n shift count`. A rotation needs `m` to be `n`.
    pub const fn shift(shift: Shift, width: Width, count: u32) -> Self {
        let (bits, count) = (width.bits(), count % width.bits());
        match shift {
            Shift::Lsl => Self::bit_field(false, width, (bits - count) % bits, bits - 1 - count),
            Shift::Lsr => Self::bit_field(false, width, count, bits - 1),
            Shift::Asr => Self::bit_field(true, width, count, bits - 1),
            Shift::Ror => Self::sized(0x1380_0000 | width.precision() | count << 10, width),
        }
    }

    /// `d = n shift m`.
    pub const fn shift_by(shift: Shift, width: Width) -> Self {
        Self::sized(0x1ac0_2000 | (shift as u32) << 10, width)
    }

    pub const fn divide(is_signed: bool, width: Width) -> Self {
        Self::sized(0x1ac0_0800 | (is_signed as u32) << 10, width)
    }

    /// `d = a + n * m`.
    pub const fn madd(width: Width) -> Self {
        Self::sized(0x1b00_0000, width)
    }

    /// `d = a - n * m`.
    pub const fn msub(width: Width) -> Self {
        Self::sized(0x1b00_8000, width)
    }

    pub const fn mul(width: Width) -> Self {
        Self::madd(width).a(ZR)
    }

    pub const fn rbit(width: Width) -> Self {
        Self::sized(0x5ac0_0000, width)
    }

    pub const fn rev(width: Width) -> Self {
        Self::sized(0x5ac0_0800 | (width as u32) << 10, width)
    }

    pub const fn clz(width: Width) -> Self {
        Self::sized(0x5ac0_1000, width)
    }

    /// `d` gets `n` if the condition holds, and otherwise `m`.
    pub const fn csel(width: Width, condition: Cond) -> Self {
        Self::sized(0x1a80_0000 | (condition as u32) << 12, width)
    }

    /// The same with `m + 1`.
    pub const fn csinc(width: Width, condition: Cond) -> Self {
        Self(Self::csel(width, condition).0 | 1 << 10)
    }

    /// The same with `!m`.
    pub const fn csinv(width: Width, condition: Cond) -> Self {
        Self(Self::csel(width, condition).0 | 1 << 30)
    }

    pub const fn cset(condition: Cond) -> Self {
        Self::csinc(Width::W, condition.negate()).n(ZR).m(ZR)
    }

    /// `d` gets `n`, which has the other precision.
    pub const fn fcvt(to: Width) -> Self {
        Self(0x1e22_4000 | (to as u32) << 15 | (to as u32 ^ 1) << 22)
    }

    /// `d = a + n * m`, rounded once.
    pub const fn fmadd(width: Width) -> Self {
        Self(0x1f00_0000 | width.precision())
    }

    /// Compares `n` with `m`. NaN sets the carry and overflow flags.
    pub const fn fcmp(width: Width) -> Self {
        Self(0x1e20_2000 | width.precision())
    }

    pub const fn fcmp_zero(width: Width) -> Self {
        Self(Self::fcmp(width).0 | 8)
    }

    /// Only for a number with four bits of fraction and an exponent from -3 to 4.
    pub fn fmov_immediate(width: Width, value: f64) -> Option<Self> {
        let bits = value.to_bits();
        let fits = bits << 16 == 0 && (1020..1028).contains(&(bits >> 52 & 0x7ff));
        let field = (bits >> 56 & 0x80 | bits >> 48 & 0x7f) as u32;
        fits.then_some(Self(0x1e20_1000 | width.precision() | field << 13))
    }

    pub const fn scvtf(to: Width, from: Width) -> Self {
        Self::sized(0x1e22_0000 | to.precision(), from)
    }

    /// It saturates, and takes NaN to zero.
    pub const fn fcvtzs(to: Width, from: Width) -> Self {
        Self::sized(0x1e38_0000 | from.precision(), to)
    }

    pub const fn bits_from_float(width: Width) -> Self {
        Self::sized(0x1e26_0000 | width.precision(), width)
    }

    pub const fn bits_to_float(width: Width) -> Self {
        Self::sized(0x1e27_0000 | width.precision(), width)
    }
}

macro_rules! floating {
    ($($name:ident = $bits:literal,)*) => {
        /// `d = op n`, or `d = n op m`.
        impl Op {
            $(pub const fn $name(width: Width) -> Self { Self($bits | width.precision()) })*
        }
    };
}

floating! {
    fmov = 0x1e20_4000,
    fabs = 0x1e20_c000,
    fneg = 0x1e21_4000,
    fsqrt = 0x1e21_c000,
    frintn = 0x1e24_4000,
    frintp = 0x1e24_c000,
    frintm = 0x1e25_4000,
    fmul = 0x1e20_0800,
    fdiv = 0x1e20_1800,
    fadd = 0x1e20_2800,
    fsub = 0x1e20_3800,
    fmax = 0x1e20_4800,
    fmin = 0x1e20_5800,
}

/// The 13 bits that describe a value which repeats one rotated run of ones.
fn bit_pattern(width: Width, value: u64) -> Option<u32> {
    let value = if width == Width::W { u64::from(value as u32) * 0x1_0000_0001 } else { value };
    let period = [2, 4, 8, 16, 32, 64].into_iter().find(|&period| value.rotate_right(period) == value)?;
    let starts = value & !value.rotate_left(1);
    if starts.count_ones() != 64 / period {
        return None;
    }
    let (rotation, ones) = ((period - starts.trailing_zeros()) % period, value.count_ones() / (64 / period));
    Some(u32::from(period == 64) << 12 | rotation << 6 | (!(2 * period - 1) & 0x3f) | (ones - 1))
}
