//! Addresses and memory accesses.

use abi::object::REF_SHIFT;
use asm_a64::Width::{W, X};
use asm_a64::{Alu, Op, Shift, Transfer};
use backend::{Base, Place};
use compiler::ir::{self, Access, Constant, Order, Storage, Type};
use regalloc::{Class, Effects, Operand, Value};

use super::Selector;
use crate::fold::Fate;
use crate::lir::{Atomic, Inst, Masked, width_of};

/// How many addresses stay in registers.
const KEPT_ADDRESSES: usize = 8;

fn is_signed(storage: Storage) -> bool {
    matches!(storage, Storage::I8 | Storage::I16)
}

impl Selector<'_> {
    /// The address that node `id` accesses.
    fn place(&mut self, access: Access, id: ir::Value) -> Place<Value> {
        let ((index, offset), mut start) = (self.to.index_and_displacement(access, id), self.to.start_of(access, id));
        // An object's address serves its other fields too, and a link is an index only if nothing else is added.
        if start.index.is_some() && (start.shift != 0 || index.is_some()) {
            start = self.computed(start);
        }
        let mut place = index.map_or(start, |(index, shift)| start.indexed(index, shift));
        // No instruction takes both an index and an offset. The sum serves the element's neighbours too.
        if matches!(place.base, Base::Register(_)) && index.is_some() && offset != 0 {
            place = self.computed(place);
        }
        Place { displacement: start.displacement + offset, null_check: self.graph[id].state, ..place }
    }

    fn computed(&mut self, sum: Place<Value>) -> Place<Value> {
        let address = self.to.address(sum, KEPT_ADDRESSES, |to, dst| {
            let mut operands = smallvec::SmallVec::<[_; 3]>::from_elem(Operand::output(dst), 1);
            let terms = sum.map(|value| {
                operands.push(Operand::input(value));
                operands.len() as u8 - 1
            });
            to.push_with(Inst::Sum { dst: 0, terms }, &operands, Effects::NONE);
        });
        Place::at(Base::Register(address), 0)
    }

    pub(super) fn load(&mut self, access: Access, id: ir::Value) {
        let (size, ty, place) = (access.storage.shift(), access.storage.ty(), self.place(access, id));
        let place = self.reach(place);
        if access.order.acquires() {
            let bits = self.to.add_value(if ty.is_floating() { Storage::integer(size).ty() } else { ty }, None);
            let register = Some(self.add(Operand::output(bits)));
            self.push(Inst::Ordered { stores: false, size, register, place });
            return self.define(id, |this| match is_signed(access.storage) {
                true => this.op(Op::extract(true, W, 0, 8 << size), ty, &[bits]),
                false if ty.is_floating() => this.op(Op::bits_to_float(width_of(ty)), ty, &[bits]),
                false => bits,
            });
        }
        let (transfer, result) = match self.folding.fate(id) {
            _ if !self.folding.is_used(id) => (Transfer::load(0), None),
            Fate::Extends(user) => {
                let keeps_sign = self.graph.ty(user).is_wide() && !matches!(access.storage, Storage::U8 | Storage::U16);
                (if keeps_sign { Transfer::load_signed(size, X) } else { Transfer::load(size) }, Some(user))
            }
            _ if is_signed(access.storage) => (Transfer::load_signed(size, W), Some(id)),
            _ => (Transfer::load(size).floating(ty.is_floating_or_vector()), Some(id)),
        };
        let register = result.map(|result| self.write(result));
        self.push(Inst::Access { transfer, register, place, is_plain: access.order == Order::Plain });
    }

    pub(super) fn store(&mut self, access: Access, id: ir::Value) {
        let (stored, size) = (self.graph[id].args[access.operands()], access.storage.shift());
        let (ty, place) = (self.graph.ty(stored), self.place(access, id));
        let bits = (access.order.releases() && ty.is_floating()).then(|| self.bits(stored));
        let register = bits.map(|bits| self.input(bits)).or_else(|| self.read_unless_zero(stored));
        let transfer = Transfer::store(size).floating(register.is_some() && ty.is_floating_or_vector());
        let place = self.reach(place);
        self.push(match access.order.releases() {
            true => Inst::Ordered { stores: true, size, register, place },
            false => Inst::Access { transfer, register, place, is_plain: access.order == Order::Plain },
        });
    }

    pub(super) fn prefetch(&mut self, access: Access, id: ir::Value) {
        let place = self.place(access, id);
        let place = self.reach(place);
        self.push(Inst::Access { transfer: Transfer::PREFETCH, register: None, place, is_plain: false });
    }

    pub(super) fn atomic(&mut self, access: Access, id: ir::Value) {
        let (node, cell) = (&self.graph[id], self.place(access, id));
        let (cell, first) = (self.reach(cell), self.read_unless_zero(node.args[access.operands()]));
        let op = match node.args.get(access.operands() + 1) {
            Some(&new) => {
                let gives_value = matches!(node.op, ir::Op::CompareAndExchange(_));
                Atomic::CompareAndSwap {
                    expected: first,
                    new: self.read_unless_zero(new),
                    dst: self.write(id),
                    gives_value,
                }
            }
            None => {
                let (adds, dst) = (matches!(node.op, ir::Op::FetchAdd(_)), Operand::output(self.to.value(id)).early());
                Atomic::Exchange {
                    adds,
                    src: first,
                    dst: self.add(dst),
                    status: self.add(Operand::temp(Class::General)),
                }
            }
        };
        self.push(Inst::Atomic { op, order: access.order, width: width_of(access.storage.ty()), cell });
    }

    pub(super) fn address_of(&mut self, access: Access, id: ir::Value) -> Value {
        let (place, address) = (self.place(access, id), self.to.add_value(Type::Long, None));
        if let Place { base: Base::Register(start), index: None, displacement: 0, .. } = place {
            return start;
        }
        let (terms, dst) = (self.reach(place), self.add(Operand::output(address)));
        self.push(Inst::Sum { dst, terms });
        address
    }

    /// Finds the slot's offset in the largest unit that its parts allow.
    pub(super) fn offset_of(&mut self, access: Access, id: ir::Value) -> Value {
        let args = &self.graph[id].args;
        let (object, (index, offset)) = (self.to.value(args[0]), self.to.index_and_displacement(access, id));
        let unit = index.map_or(REF_SHIFT, |(_, shift)| shift.into());
        let mut slot = match index {
            Some((index, _)) => {
                self.op(Op::shifted(Alu::Add, X, Shift::Lsl, REF_SHIFT - unit), Type::Long, &[index, object])
            }
            None => object,
        };
        slot = match Op::immediate(Alu::Add, X, (offset >> unit).into()) {
            Some(add) => self.op(add, Type::Long, &[slot]),
            None => {
                let offset = self.to.constant(Constant::Long((offset >> unit).into()));
                self.op(Op::alu(Alu::Add, X), Type::Long, &[slot, offset])
            }
        };
        let count = self.graph.as_integer(args[access.operands()]).expect("a constant count") as u32;
        self.op(Op::shift(Shift::Lsr, X, count - unit), Type::Int, &[slot])
    }

    pub(super) fn masked_access(&mut self, access: Access, id: ir::Value) {
        let (node, start) = (&self.graph[id], self.address_of(access, id));
        let (mask, data) = (node.args[node.args.len() - 1], node.args[access.operands()]);
        let lanes = self.graph.ty(mask).lanes(access.storage) as u8;
        let (start, mask) = (self.input(start), self.read(mask));
        let op = match node.op {
            ir::Op::LoadMasked(_) => Masked::Load,
            ir::Op::Gather(_) => Masked::Gather(self.read(data)),
            _ => Masked::Store,
        };
        let vector = match op {
            Masked::Store => Operand::input(self.to.value(data)),
            _ => Operand::output(self.to.value(id)).early(),
        };
        let vector = self.add(vector);
        self.push(Inst::Masked { op, lane: access.storage, lanes, vector, mask, start });
    }
}
