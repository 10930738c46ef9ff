//! What vectors ask of emission beyond single instructions: moves, constants, and care around calls.
//!
//! Other code has instructions without a VEX prefix, which Intel's processors run slowly while the upper half of any
//! register is in use. So `vzeroupper` precedes each call and return that a wide vector may have come before.

use abi::frame::SLOT_SIZE;
use asm_x64::encoder::Width::Dword;
use asm_x64::encoder::{Address, Gpr, Length, Rm, Vex};
use compiler::ir::{Storage, Type};
use regalloc::{Allocation, Block, Class, Edit, Location, Register, Slot};

use super::{Emitter, rm, slot_address};
use crate::lir::{Index, Inst, Program, Source, length_of};

/// What a method's use of vectors means for the rest of it.
pub(super) struct Vectors {
    /// Its widest.
    pub(super) length: Length,
    /// By instruction: whether an upper half may be in use when it starts.
    is_dirty: Vec<bool>,
}

impl Vectors {
    pub(super) fn new(program: &Program, allocation: &Allocation) -> Option<Self> {
        let length = if program.vector_slots as u32 * SLOT_SIZE > 16 { Length::Ymm } else { Length::Xmm };
        (program.vector_slots > 0).then(|| Self { length, is_dirty: find_dirty(program, allocation, length) })
    }
}

fn find_dirty(program: &Program, allocation: &Allocation, length: Length) -> Vec<bool> {
    let function = &program.function;
    let is_wide = |value: regalloc::Value| length_of(program.values[value.index()].ty) > Length::Xmm;
    let mut is_dirty = vec![false; program.insts.len()];
    let mut reached = vec![false; function.block_count()];
    let mut pending: Vec<_> = (0..function.block_count()).map(|block| (Block::new(block), false)).collect();
    while let Some((block, mut state)) = pending.pop() {
        for inst in function.insts(block) {
            state |= allocation.edits_before(inst).iter().any(|edit| match *edit {
                Edit::Move { value, .. } | Edit::Materialize { value, .. } => is_wide(value),
                Edit::Swap(register, _) => register.class() == Class::Float && length > Length::Xmm,
            });
            is_dirty[inst.index()] |= state;
            state = match program.insts[inst.index()] {
                Inst::Call { .. } => state && !program.saved_vectors(allocation, inst).is_empty(),
                _ => state || function.operands(inst).iter().filter_map(|it| it.value()).any(is_wide),
            };
        }
        let successors = function.successors(block).iter();
        pending.extend(
            successors.filter(|it| state && !std::mem::replace(&mut reached[it.index()], true)).map(|&it| (it, true)),
        );
    }
    is_dirty
}

impl Emitter<'_> {
    pub(super) fn end_wide_vectors(&mut self, inst: regalloc::Inst) {
        if self.vectors.as_ref().is_some_and(|vectors| vectors.is_dirty[inst.index()]) {
            self.code.zero_upper_halves();
        }
    }

    /// Stores the vectors that a call must not lose, or loads them, as `op` does.
    pub(super) fn transfer_vectors(&mut self, op: Vex, saved: &[(Register, Slot)]) {
        for &(register, slot) in saved {
            self.code.vex(op.on(self.vector_length()), register.number(), 0, slot_address(slot), None);
        }
    }

    pub(super) fn vector_length(&self) -> Length {
        self.vectors.as_ref().map_or(Length::Xmm, |vectors| vectors.length)
    }

    pub(super) fn move_vector(&mut self, length: Length, to: Location, from: Location) {
        match (to, from) {
            _ if to == from => {}
            (Location::Register(to), _) => self.code.vex(Vex::VMOVDQU.on(length), to.number(), 0, rm(from), None),
            (_, Location::Register(from)) => {
                self.code.vex(Vex::VMOVDQU_STORE.on(length), from.number(), 0, rm(to), None)
            }
            (Location::Slot(to), Location::Slot(from)) => {
                for word in 0..(length.bytes() / SLOT_SIZE) as usize {
                    let [to, from] = [to, from].map(|slot| slot_address(Slot::new(slot.index() + word)));
                    self.code.copy_word(to, from);
                }
            }
            _ => unreachable!("a move names no place"),
        }
    }

    /// Makes one of the program's vectors.
    pub(super) fn materialize_vector(&mut self, ty: Type, number: usize, to: Location) {
        let (bytes, length) = (&self.program.vectors[number].1, length_of(ty));
        match rm(to) {
            Rm::Register(to) if bytes.iter().all(|&byte| byte == 0) => self.clear_vector(to),
            Rm::Register(to) if bytes.iter().all(|&byte| byte == u8::MAX) => {
                self.code.vex(Vex::VPCMPEQD.on(length), to, to, Rm::Register(to), None);
            }
            Rm::Register(to) => {
                let label = self.literal(bytes);
                self.code.vex(Vex::VMOVDQU.on(length), to, 0, label, None);
            }
            Rm::Memory(slot) => {
                for (offset, &word) in (slot.displacement..).step_by(4).zip(bytes.as_chunks().0) {
                    self.code.store_immediate(Dword, Address::at(Gpr::RSP, offset), i32::from_le_bytes(word));
                }
            }
            Rm::Label(_) => unreachable!("a location is no label"),
        }
    }

    fn clear_vector(&mut self, register: u8) {
        self.code.vex(Vex::VPXOR, register, register, Rm::Register(register), None);
    }

    pub(super) fn load_vector(&mut self, ty: Type, dst: u8, src: Source<Index>) {
        let op = if ty == Type::V64 { Vex::VMOVQ } else { Vex::VMOVDQU.on(length_of(ty)) };
        self.read(src, |code, src| code.vex(op, dst, 0, src, None));
    }

    pub(super) fn store_vector(&mut self, ty: Type, dst: Source<Index>, src: u8) {
        let op = if ty == Type::V64 { Vex::VMOVQ_STORE } else { Vex::VMOVDQU_STORE.on(length_of(ty)) };
        self.read(dst, |code, dst| code.vex(op, src, 0, dst, None));
    }

    /// The instruction clears its mask as it goes, and leaves the other lanes of its destination alone.
    pub(super) fn gather(&mut self, lane: Storage, length: Length, operands: [Index; 5]) {
        let [dst, start, indices, mask, pending] = operands.map(|operand| self.gpr(operand));
        self.code.vex(Vex::VMOVDQU.on(length), pending.0, 0, mask, None);
        self.clear_vector(dst.0);
        let op = if lane.bits() == 64 { Vex::VPGATHERDQ } else { Vex::VPGATHERDD };
        self.code.vex(op.on(length), dst.0, pending.0, Address::indexed(start, indices, lane.shift().into(), 0), None);
    }
}
