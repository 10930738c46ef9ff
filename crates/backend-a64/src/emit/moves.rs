//! The allocator's edits: moves, swaps and constants.

use abi::frame::SLOT_SIZE;
use asm_a64::reg::{FLOAT_SCRATCH, IP1, SP};
use asm_a64::{Address, Op, Transfer};
use backend::Known;
use compiler::ir::{Constant, Type};
use compiler::record::Symbol;
use regalloc::{Class, Edit, Location, Register, Slot};

use super::{Datum, Emitter};
use crate::lir::{transfer_of, width_of};

pub(super) fn slot_address(slot: Slot) -> Address {
    Address::at(SP, (SLOT_SIZE * slot.index() as u32) as i32)
}

fn scratch(ty: Type) -> Register {
    if ty.is_floating_or_vector() { Register::float(FLOAT_SCRATCH) } else { Register::general(IP1) }
}

impl Emitter<'_> {
    pub(super) fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::Move { value, from, to } => self.copy(self.program.values[value.index()].ty, to, from),
            Edit::Swap(first, second) => {
                let ty = if first.class() == Class::Float { Type::V128 } else { Type::Long };
                for (to, from) in [(scratch(ty), first), (first, second), (second, scratch(ty))] {
                    self.copy(ty, Location::Register(to), Location::Register(from));
                }
            }
            Edit::Materialize { value, to } => {
                let info = self.program.values[value.index()];
                let register = to.register().unwrap_or(scratch(info.ty));
                match info.constant.expect("a constant") {
                    Known::Scalar(constant) => self.scalar(register.number(), constant),
                    Known::Vector(number) => self.bytes(register.number(), &self.program.vectors[number].1),
                }
                self.copy(info.ty, to, Location::Register(register));
            }
        }
    }

    pub(super) fn copy(&mut self, ty: Type, to: Location, from: Location) {
        match (to, from) {
            _ if to == from => {}
            (Location::Register(to), Location::Register(from)) => self.code.put(match to.class() {
                Class::General => Op::mov(width_of(ty)).d(to.number()).m(from.number()),
                Class::Float => Op::VECTOR_ORR.d(to.number()).n(from.number()).m(from.number()),
            }),
            (Location::Register(to), Location::Slot(from)) => {
                self.code.access_or_join(transfer_of(Transfer::load, ty), to.number(), slot_address(from));
            }
            (Location::Slot(to), Location::Register(from)) => {
                self.code.access_or_join(transfer_of(Transfer::store, ty), from.number(), slot_address(to));
            }
            (Location::Slot(_), Location::Slot(_)) => {
                self.copy(ty, Location::Register(scratch(ty)), from);
                self.copy(ty, to, Location::Register(scratch(ty)));
            }
            _ => unreachable!("a move names no place"),
        }
    }

    fn scalar(&mut self, dst: u8, constant: Constant) {
        let width = width_of(constant.ty());
        if let Some(op) = constant.as_floating().and_then(|value| Op::fmov_immediate(width, value)) {
            return self.code.put(op.d(dst));
        }
        let symbol = match constant {
            Constant::Null => return self.code.constant(width, dst, 0),
            Constant::Int(value) => return self.code.constant(width, dst, value.cast_unsigned().into()),
            Constant::Long(value) => return self.code.constant(width, dst, value.cast_unsigned()),
            Constant::Float(bits) => return self.bytes(dst, &bits.to_le_bytes()),
            Constant::Double(bits) => return self.bytes(dst, &bits.to_le_bytes()),
            Constant::Object(object) => Symbol::Object(object),
            Constant::Class(class) => Symbol::Class(class),
            Constant::Method(method) => Symbol::Method(method),
            Constant::ClassHash(class) => Symbol::ClassHash(class),
            Constant::Mask(..) | Constant::Virtual(_) => unreachable!("{constant:?} is no scalar"),
        };
        let word = self.datum(Datum::Symbol(symbol, 0));
        self.code.load_literal(Transfer::load(2), dst, word);
    }

    /// Into a register of floating point.
    fn bytes(&mut self, dst: u8, bytes: &[u8]) {
        let is_all = |filler| bytes.iter().all(|&byte| byte == filler);
        if is_all(0) || is_all(u8::MAX) {
            return self.code.put(if is_all(0) { Op::ZEROS } else { Op::ONES }.d(dst));
        }
        let literal = self.datum(Datum::Bytes(bytes.into()));
        self.code.load_literal(Transfer::load(bytes.len().ilog2() as u8).floating(true), dst, literal);
    }
}
