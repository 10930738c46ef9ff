//! Address modes and memory accesses.
//!
//! x86-64 reorders only a store with a later load, and its atomic updates are full fences. So only a volatile store and
//! a full fence cost an instruction.

use abi::object;
use compiler::ir::{self, Access, Fence, Op, Order, Storage, Type};

use regalloc::{Effects, Operand, RegisterSet, Value};

use super::{Operands, Selector, arithmetic, register};
use crate::lir::{Atomic, Base, Inst, Modify, Place, Source, Transform, storage_width, width_of};
use asm_x64::encoder::{Gpr, Shift, Width};

const REF_SHIFT: u8 = object::REF_SHIFT as u8;
/// How many objects' addresses stay in registers.
const KEPT_ADDRESSES: usize = 4;

impl Selector<'_> {
    /// The address that node `id` accesses.
    pub(super) fn place(&mut self, access: Access, id: ir::Value) -> Place<Value> {
        let node = &self.graph[id];
        let (index, displacement) = self.index_and_displacement(access, id);
        let start = self.start_of(access, id);
        let place = match index {
            None => start,
            Some((index, shift)) if start.index.is_none() => start.indexed(index, shift),
            Some((index, shift)) => Place::at(Base::Register(self.compute(start)), 0).indexed(index, shift),
        };
        Place { displacement: start.displacement + displacement, null_check: node.state, ..place }
    }

    /// Computes the start of an object or of metadata, to leave the address mode's index free.
    fn compute(&mut self, start: Place<Value>) -> Value {
        self.address(start, KEPT_ADDRESSES, |selection, dst| {
            let mut operands = Operands::default();
            let (terms, dst) = (operands.place(start), operands.add(Operand::output(dst)));
            selection.push_with(Inst::Sum { width: Width::Qword, dst, terms }, &operands.0, Effects::NONE);
        })
    }

    pub(super) fn load(&mut self, access: Access, id: ir::Value) {
        let place = self.place(access, id);
        if self.folding.is_used(id) {
            let dst = self.value(id);
            self.transform(Transform::Load(access.storage), width_of(access.storage.ty()), dst, Source::Memory(place));
        } else {
            let mut operands = Operands::default();
            self.push(Inst::Touch(operands.place(place)), operands);
        }
    }

    pub(super) fn prefetch(&mut self, access: Access, id: ir::Value) {
        let mut operands = Operands::default();
        let place = operands.place(self.place(access, id));
        self.push(Inst::Prefetch(place), operands);
    }

    pub(super) fn store(&mut self, access: Access, id: ir::Value) {
        let stored = self.graph[id].args[access.operands()];
        match self.graph[stored].op {
            Op::Binary(op) if self.folding.is_folded(stored) => {
                let [loaded, operand] = self.graph[stored].args[..] else { unreachable!("a binary operation") };
                let (dst, src) = (self.place(access, loaded), self.source(operand));
                let mut operands = Operands::default();
                let (dst, src) = (operands.place(dst), operands.not_in_slot(src));
                let (op, width) = (arithmetic::alu(op), storage_width(access.storage));
                self.push(Inst::Update { op, width, dst, src }, operands);
            }
            _ => {
                let place = self.place(access, id);
                let src = self.immediate(stored).map_or_else(|| Source::Value(self.value(stored)), Source::Immediate);
                self.store_at(access.storage, place, src);
            }
        }
        if access.order == Order::Volatile {
            self.fence(Fence::Full);
        }
    }

    pub(super) fn fence(&mut self, fence: Fence) {
        if fence == Fence::Full {
            self.push_with(Inst::Fence, &[], Effects::NONE);
        }
    }

    pub(super) fn store_at(&mut self, storage: Storage, dst: Place<Value>, src: Source<Value>) {
        let mut operands = Operands::default();
        let (dst, src) = (operands.place(dst), operands.not_in_slot(src));
        self.push(Inst::Store { storage, dst, src }, operands);
    }

    pub(super) fn compare_and_swap(&mut self, access: Access, id: ir::Value) {
        let node = &self.graph[id];
        let rax = register(Gpr::RAX);
        let mut operands = Operands::default();
        let cell = operands.place(self.place(access, id));
        operands.add(Operand::input(self.value(node.args[access.operands()])).fixed(rax));
        let src = operands.input(self.value(node.args[access.operands() + 1]));
        let output = Operand::output(self.value(id));
        let op = if let Op::CompareAndSet(_) = node.op {
            Atomic::CompareAndSet(operands.add(output))
        } else {
            operands.add(output.fixed(rax));
            Atomic::CompareAndExchange
        };
        let inst = Inst::Atomic { op, width: storage_width(access.storage), cell, src };
        self.push_with(inst, &operands.0, Effects::clobbering(RegisterSet::of(rax)));
    }

    pub(super) fn exchange(&mut self, access: Access, id: ir::Value) {
        let node = &self.graph[id];
        let mut operands = Operands::default();
        let cell = operands.place(self.place(access, id));
        let input = operands.input(self.value(node.args[access.operands()]));
        let src = operands.add(Operand::output(self.value(id)).reuse(input));
        let op = if let Op::Exchange(_) = node.op { Atomic::Exchange } else { Atomic::FetchAdd };
        self.push(Inst::Atomic { op, width: storage_width(access.storage), cell, src }, operands);
    }

    pub(super) fn address_of(&mut self, access: Access, id: ir::Value) {
        let (dst, place) = (self.value(id), self.place(access, id));
        debug_assert!(place.null_check.is_none(), "an address alone does not fault");
        self.sum(dst, place);
    }

    /// Finds the slot's offset in the largest unit that its parts allow, which takes a single `lea`.
    pub(super) fn offset_of(&mut self, access: Access, id: ir::Value) {
        debug_assert_eq!(access.base, ir::Base::Object);
        let args = &self.graph[id].args;
        let object = self.value(args[0]);
        let (ty, unit, terms) = match self.index_and_displacement(access, id) {
            (None, offset) => (Type::Int, REF_SHIFT, Place::at(Base::Register(object), offset >> REF_SHIFT)),
            (Some((index, shift)), offset) => {
                let terms = Place::at(Base::Register(index), offset >> shift).indexed(object, REF_SHIFT - shift);
                (Type::Long, shift, terms)
            }
        };
        let slot = self.temporary(ty, |this, dst| this.sum(dst, terms));
        let count = self.graph.as_integer(args[access.operands()]).expect("a constant count") as u8;
        // The result fits an `int`, but the shift has the width of the sum.
        let mut operands = Operands::default();
        let input = operands.input(slot);
        let dst = operands.add(Operand::output(self.value(id)).reuse(input));
        self.push(
            Inst::Modify { op: Modify::Shift(Shift::Shr, Some(count - unit)), width: width_of(ty), dst },
            operands,
        );
    }
}
