//! The operands of the portable assembler.

/// A general register, by its role. No two roles share a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(u8);

impl Reg {
    /// A call's result. It also names the callee of a call through an entry cell.
    pub const RESULT: Self = Self(0);
    pub const ARG: [Self; abi::REGISTER_ARGUMENTS] = [Self(1), Self(2), Self(3), Self(4), Self(5), Self(6)];
    pub const TEMP: Self = Self(7);
    /// These survive C calls.
    pub const KEPT: [Self; 4] = [Self(8), Self(9), Self(10), Self(11)];
    /// The base of the address range. Only `mov` may set it.
    pub const BASE: Self = Self(12);
    /// The current VM thread.
    pub const THREAD: Self = Self(13);
    pub const SP: Self = Self(14);

    /// In the order above.
    pub const ALL: [Self; 15] = {
        let (mut all, mut index) = ([Self::RESULT; 15], 0);
        while index < all.len() {
            all[index] = Self(index as u8);
            index += 1;
        }
        all
    };

    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where C passes a value of up to eight bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// By the register's number in instructions.
    General(u8),
    Vector(u8),
    /// By eight-byte slot, from the first stack argument.
    Stack(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem {
    pub(crate) base: Reg,
    /// With its shift.
    pub(crate) index: Option<(Reg, u32)>,
    pub(crate) displacement: i32,
}

impl Mem {
    pub const fn at(base: Reg, displacement: i32) -> Self {
        Self { base, index: None, displacement }
    }

    /// `base + (index << shift) + displacement`, where `shift` is at most 3 and `index` is not the stack pointer.
    pub const fn indexed(base: Reg, index: Reg, shift: u32, displacement: i32) -> Self {
        Self { base, index: Some((index, shift)), displacement }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Src {
    Reg(Reg),
    /// Sign-extended to the size of the operation.
    Imm(i32),
    Mem(Mem),
}

impl From<Reg> for Src {
    fn from(register: Reg) -> Self {
        Self::Reg(register)
    }
}

impl From<i32> for Src {
    fn from(value: i32) -> Self {
        Self::Imm(value)
    }
}

impl From<Mem> for Src {
    fn from(memory: Mem) -> Self {
        Self::Mem(memory)
    }
}

/// Results of 32 bits are zero-extended. In floating point, the sizes mean `float` and `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    S32,
    S64,
}

/// Signed loads extend to 32 bits and leave the upper half zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    I8,
    U8,
    I16,
    U16,
    U32,
    U64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Below,
    BelowEq,
    Above,
    AboveEq,
}

/// With Java's meaning: shift counts are masked and `MIN / -1` is `MIN`. A divisor must not be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
    Div,
    Rem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Int,
    Long,
    Float,
    Double,
}
