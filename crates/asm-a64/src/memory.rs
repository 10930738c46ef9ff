//! Loads and stores at any address, and frames.

use abi::frame::RETURN_ADDRESS_SIZE;

use crate::reg::{BASE, IP0, LR, RESULT, SP};
use crate::{Alu, Encoder, Extend, Op, Width};

/// A kind of load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The logarithm of the size in bytes.
    pub(crate) size: u8,
    is_float: bool,
    /// 0 stores, 1 loads, and 2 and 3 extend by the sign to 64 and to 32 bits.
    operation: u32,
}

impl Transfer {
    pub const PREFETCH: Self = Self { size: 3, is_float: false, operation: 2 };

    /// It extends by zeros.
    pub const fn load(size: u8) -> Self {
        Self { size, is_float: false, operation: 1 }
    }

    pub const fn load_signed(size: u8, to: Width) -> Self {
        Self { operation: 3 - to as u32, ..Self::load(size) }
    }

    pub const fn store(size: u8) -> Self {
        Self { operation: 0, ..Self::load(size) }
    }

    /// The same for a register of floating point or a vector.
    pub const fn floating(self, is_float: bool) -> Self {
        Self { is_float, ..self }
    }

    const fn bits(self) -> u32 {
        let size = self.size as u32;
        (size & 3) << 30 | (self.is_float as u32) << 26 | (size >> 2) << 23 | self.operation << 22
    }

    /// At `n + offset`.
    pub fn at(self, offset: i32) -> Option<Op> {
        let scaled = offset >> self.size;
        match (scaled << self.size == offset && (0..0x1000).contains(&scaled), offset) {
            (true, _) => Some(Op(0x3900_0000 | self.bits() | (scaled as u32) << 10)),
            (_, -256..256) => Some(Op(0x3800_0000 | self.bits() | (offset as u32 & 0x1ff) << 12)),
            _ => None,
        }
    }

    /// At `n + (m << shift)`.
    pub fn indexed(self, shift: u8) -> Option<Op> {
        (shift == 0 || shift == self.size).then_some(Op(0x3820_6800 | self.bits() | u32::from(shift != 0) << 12))
    }

    /// Of `d` at `n + offset`, and of `a` behind it.
    pub fn pair(self, offset: i32) -> Option<Op> {
        let scaled = offset >> self.size;
        let fits = self.size >= 2 && self.operation < 2 && scaled << self.size == offset && (-64..64).contains(&scaled);
        let kind = u32::from(self.size.saturating_sub(2)) << u32::from(!self.is_float);
        let bits = 0x2900_0000 | kind << 30 | u32::from(self.is_float) << 26 | self.operation << 22;
        fits.then_some(Op(bits | (scaled as u32 & 0x7f) << 15))
    }

    /// A load of at least four bytes, at a distance from itself.
    pub(crate) fn literal(self) -> Op {
        Op(0x1800_0000 | u32::from(self.size - 2) << 30 | u32::from(self.is_float) << 26)
    }
}

/// `base + (index << shift) + displacement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: u8,
    pub index: Option<(u8, u8)>,
    pub displacement: i32,
}

impl Address {
    pub const fn at(base: u8, displacement: i32) -> Self {
        Self { base, index: None, displacement }
    }

    pub const fn indexed(base: u8, index: u8, shift: u8) -> Self {
        Self { base, index: Some((index, shift)), displacement: 0 }
    }
}

/// A load or store that the next one may join.
#[derive(Clone, Copy)]
pub(crate) struct Single {
    /// Its end in the code.
    end: usize,
    transfer: Transfer,
    register: u8,
    address: Address,
}

impl Encoder {
    /// The last of the instructions makes the access. Those before it change only `IP0`, which is a part of the address
    /// only if that needs none.
    pub fn access(&mut self, transfer: Transfer, register: u8, address: Address) {
        let Address { base, index, displacement } = address;
        let (high, low) = (displacement & !0xfff, displacement & 0xfff);
        let op = match index {
            None if let Some(op) = transfer.at(displacement) => {
                self.single = Some(Single { end: self.words.len() + 1, transfer, register, address });
                op.n(base)
            }
            None if let (Some(add), Some(op)) = (Op::immediate(Alu::Add, Width::X, high.into()), transfer.at(low)) => {
                self.put(add.d(IP0).n(base));
                op.n(IP0)
            }
            None => {
                self.constant(Width::X, IP0, i64::from(displacement) as u64);
                return self.access(transfer, register, Address::indexed(base, IP0, 0));
            }
            Some((index, shift)) => match (transfer.indexed(shift), transfer.at(displacement)) {
                (Some(op), _) if displacement == 0 => op.n(base).m(index),
                (_, Some(op)) => op.n(self.in_register(Address::indexed(base, index, shift))),
                (Some(op), None) => op.n(self.in_register(Address::at(base, displacement))).m(index),
                (None, None) => transfer.at(0).expect("zero fits").n(self.in_register(address)),
            },
        };
        self.put(op.d(register));
    }

    /// The same for a plain access, which becomes a pair with the instruction before if that is its neighbour.
    pub fn access_or_join(&mut self, transfer: Transfer, register: u8, address: Address) {
        let pair = self.single.take().and_then(|first| {
            let loads = transfer.operation != 0;
            let depends = loads && (first.register == register || !transfer.is_float && first.register == address.base);
            let is_alike = first.transfer == transfer && first.address.base == address.base && address.index.is_none();
            let mut both = [(first.address.displacement, first.register), (address.displacement, register)];
            both.sort_unstable();
            let [(start, low), (next, high)] = both;
            let joins =
                first.end == self.words.len() && is_alike && !depends && next.abs_diff(start) == 1 << transfer.size;
            Some(transfer.pair(start).filter(|_| joins)?.d(low).a(high).n(address.base))
        });
        match (pair, self.words.last_mut()) {
            (Some(pair), Some(last)) => *last = pair.0,
            _ => self.access(transfer, register, address),
        }
    }

    /// Returns `IP0` with the address in it, or the base if that is all of it.
    pub fn in_register(&mut self, address: Address) -> u8 {
        if address == Address::at(address.base, 0) {
            return address.base;
        }
        self.lea(IP0, address);
        IP0
    }

    /// It may change `IP0`.
    pub fn lea(&mut self, dst: u8, Address { mut base, index, displacement }: Address) {
        if displacement != 0 || index.is_none() {
            let sum = if index.is_some() { IP0 } else { dst };
            self.add_displacement(sum, base, displacement);
            base = sum;
        }
        if let Some((index, shift)) = index {
            let op = match dst == SP || base == SP {
                true => Op::extended(Alu::Add, Extend::Uxtx, shift),
                false => Op::shifted(Alu::Add, Width::X, crate::Shift::Lsl, shift.into()),
            };
            self.put(op.d(dst).n(base).m(index));
        }
    }

    fn add_displacement(&mut self, dst: u8, src: u8, value: i32) {
        let add = |value: i32| Op::immediate(Alu::Add, Width::X, value.into());
        if let Some(op) = add(value) {
            self.put(op.d(dst).n(src));
        } else if let (Some(high), Some(low)) = (add(value & !0xfff), add(value & 0xfff)) {
            self.put(high.d(IP0).n(src));
            self.put(low.d(dst).n(IP0));
        } else {
            self.constant(Width::X, IP0, i64::from(value) as u64);
            self.lea(dst, Address::indexed(src, IP0, 0));
        }
    }

    /// Makes a frame of `abi::frame`, with the return address on top.
    pub fn enter_frame(&mut self, size: u32) {
        self.lea(SP, Address::at(SP, -((size + RETURN_ADDRESS_SIZE) as i32)));
        self.access(Transfer::store(3), LR, Address::at(SP, size as i32));
    }

    pub fn leave_frame(&mut self, size: u32) {
        self.access(Transfer::load(3), LR, Address::at(SP, size as i32));
        self.lea(SP, Address::at(SP, (size + RETURN_ADDRESS_SIZE) as i32));
    }

    /// Has `branch` go to the code of the method whose link is in the result's register.
    pub fn through_entry_cell(&mut self, branch: Op) {
        let displacement = abi::metadata::method::ENTRY as i32;
        self.access(Transfer::load(2), IP0, Address { displacement, ..Address::indexed(BASE, RESULT, 0) });
        self.lea(IP0, Address::indexed(BASE, IP0, 0));
        self.put(branch.n(IP0));
    }
}
