//! The instructions that compute, load and store.

use asm_a64::Width::{W, X};
use asm_a64::reg::{BASE, IP0, IP1, TABLE, THREAD};
use asm_a64::{Address, Cond, Op, Transfer, Update};
use backend::{Base, Index, Place};
use compiler::ir::Storage;

use super::{Datum, Emitter};
use crate::lir::{Atomic, Inst, Masked};

/// As a register of a prefetch: for a load, into the first cache, to be kept.
const PREFETCH_KIND: u8 = 0;

/// For each set of a mask's bits: the bytes of the vector that a compressed or expanded one has.
fn shuffles(lane: Storage, expands: bool) -> Vec<u8> {
    let (size, lanes) = (1 << lane.shift(), 16 >> lane.shift());
    let shuffle = |bits: usize| {
        let mut bytes = [u8::MAX; 16];
        for (dense, sparse) in (0..lanes).filter(|lane| bits >> lane & 1 != 0).enumerate() {
            let (to, from) = if expands { (sparse, dense) } else { (dense, sparse) };
            (0..size).for_each(|byte| bytes[size * to + byte] = (size * from + byte) as u8);
        }
        bytes
    };
    (0..1 << lanes).flat_map(shuffle).collect()
}

impl Emitter<'_> {
    pub(super) fn instruction(&mut self, inst: Inst) {
        match inst {
            Inst::Marker => {}
            Inst::Plain(form) => self.form(form),
            Inst::Copy(ty) => self.copy(ty, self.locations[1], self.locations[0]),
            Inst::Sum { dst, terms } => {
                let address = self.address(terms);
                self.code.lea(self.register(dst), address);
            }
            Inst::Access { transfer, register, place, is_plain } => {
                let register =
                    if transfer == Transfer::PREFETCH { PREFETCH_KIND } else { self.register_or_zero(register) };
                let address = self.address(place);
                // A null check has an instruction of its own, which a later access may join.
                if is_plain && place.null_check.is_none() {
                    self.code.access_or_join(transfer, register, address);
                } else {
                    self.code.access(transfer, register, address);
                    self.may_fault(place, self.code.last());
                }
                if !is_plain {
                    self.code.mark();
                }
            }
            Inst::Ordered { stores, size, register, place } => {
                let (register, address) = (self.register_or_zero(register), self.address(place));
                let access = if stores { asm_a64::Encoder::store_release } else { asm_a64::Encoder::load_acquire };
                let offset = access(&mut self.code, size, register, address);
                self.may_fault(place, offset);
            }
            Inst::Atomic { op, order, width, cell } => {
                let update =
                    Update { order, width, cell: self.address(cell), has_lse: self.target.processor().has_atomics };
                let offset = self.atomic(op, update);
                self.may_fault(cell, offset);
            }
            Inst::Masked { op, lane, lanes, vector, mask, start } => {
                self.masked(op, lane.shift(), lanes, [vector, mask, start])
            }
            Inst::Shuffle { lane, expands } => {
                let table = self.datum(Datum::Bytes(shuffles(lane, expands)));
                self.code.address_of(IP1, table);
                let row = Address::indexed(IP1, self.register(0), 4);
                self.code.access(Transfer::load(4).floating(true), self.register(1), row);
            }
            Inst::Fence(fence) => self.code.fence(fence),
            Inst::Set { test, dst } => {
                let holds = self.test(test);
                self.code.put(Op::cset(holds).d(self.register(dst)));
            }
            Inst::Select { test, width, dst, choices } => {
                let (holds, [if_true, if_false]) = (self.test(test), choices.map(|it| self.register_or_zero(it)));
                self.code.put(Op::csel(width, holds).d(self.register(dst)).n(if_true).m(if_false));
            }
            Inst::Line(state) => {
                self.recorder.position(self.code.size(), state, true);
                // Even a line without code needs an address of its own.
                self.code.put(Op::NOP);
            }
            _ => unreachable!("{inst:?} changes the flow of control"),
        }
    }

    /// A symbol goes to `IP1`, which is free again once the address is in a register.
    fn address(&mut self, place: Place<Index>) -> Address {
        let Place { base, index, shift, displacement, relocation, .. } = place.map(|operand| self.register(operand));
        if matches!(base, Base::Range) && relocation.is_none() && displacement == abi::range::BARRIER_TABLE as i32 {
            return Address { base: TABLE, index: index.map(|it| (it, shift)), displacement: 0 };
        }
        let base = match base {
            Base::Range => BASE,
            Base::Thread => THREAD,
            Base::Register(base) => base,
        };
        let Some(symbol) = relocation else {
            return Address { base, index: index.map(|it| (it, shift)), displacement };
        };
        let offset = self.datum(Datum::Symbol(symbol, displacement));
        self.code.load_literal(Transfer::load(2), IP1, offset);
        index.inspect(|&index| self.code.lea(IP1, Address::indexed(IP1, index, shift)));
        Address::indexed(base, IP1, 0)
    }

    fn may_fault(&mut self, place: Place<Index>, offset: u32) {
        place.null_check.inspect(|&state| self.recorder.null_check(offset, state));
    }

    /// Returns the offset of its first access.
    fn atomic(&mut self, op: Atomic, update: Update) -> u32 {
        match op {
            Atomic::Exchange { adds, src, dst, status } => self.code.exchange(
                update,
                adds,
                [self.register(dst), self.register_or_zero(src), self.register(status)],
            ),
            Atomic::CompareAndSwap { expected, new, dst, gives_value } => {
                let [expected, new] = [expected, new].map(|it| self.register_or_zero(it));
                let offset = self.code.compare_and_swap(update, expected, new);
                let result =
                    if gives_value { Op::csel(update.width, Cond::Eq).n(expected).m(IP1) } else { Op::cset(Cond::Eq) };
                self.code.put(result.d(self.register(dst)));
                offset
            }
        }
    }

    fn masked(&mut self, op: Masked, size: u8, lanes: u8, operands: [Index; 3]) {
        let [vector, mask, start] = operands.map(|operand| self.register(operand));
        if !matches!(op, Masked::Store) {
            self.code.put(Op::ZEROS.d(vector));
        }
        for lane in 0..lanes {
            let (skipped, mut address) = (self.code.label(), Address::at(start, i32::from(lane) << size));
            self.code.put(Op::umov(2, lane << (size - 2)).d(IP0).n(mask));
            self.code.jump_if_zero(true, W, IP0, skipped);
            if let Masked::Gather(indices) = op {
                self.code.put(Op::umov(2, lane).d(IP0).n(self.register(indices)));
                self.code.put(Op::extract(true, X, 0, 32).d(IP0).n(IP0));
                address = Address::indexed(start, IP0, size);
            }
            if let Masked::Store = op {
                self.code.put(Op::umov(size, lane).d(IP1).n(vector));
                self.code.access(Transfer::store(size), IP1, address);
            } else {
                self.code.access(Transfer::load(size), IP1, address);
                self.code.put(Op::ins(size, lane).d(vector).n(IP1));
            }
            self.code.bind(skipped);
        }
    }
}
