//! The instructions that compute and move data, and the allocator's edits.

use compiler::ir::{Constant, Storage};
use regalloc::{Class, Edit, Location};

use super::{Emitter, rm, slot_address};
use crate::lir::{
    Atomic, Combine, Compare, Immediate, Index, Inst, Known, Modify, Place, Source, Tail, Test, Transform, length_of,
    storage_width, width_of,
};
use asm_x64::encoder::Width::{Byte, Dword, Qword};
use asm_x64::encoder::{
    Address, Alu, BitCount, Encoder, Flags, Gpr, Length, Packed, Rm, Scalar, Unary, Vex, Width, Xmm,
};
use asm_x64::sequences;

impl Emitter<'_> {
    pub(super) fn instruction(&mut self, inst: &Inst) {
        match *inst {
            Inst::Marker => {}
            Inst::Combine { op: Combine::Extreme(op), width, dst, right: Source::Value(right), .. } => {
                let (dst, src) = (self.xmm(dst), self.xmm(right));
                self.code.compare_scalar(width, dst, src);
                let resume = self.detour(Flags::Eq, move |code| sequences::extreme_of_tie(code, op, width, dst, src));
                self.code.scalar(op, width, dst, src);
                self.code.bind(resume);
            }
            Inst::Transform { op: Transform::ToInteger(precision), width, dst, src: Source::Value(src) } => {
                let (dst, src) = (self.gpr(dst), self.xmm(src));
                sequences::truncate(&mut self.code, width, precision, dst, src);
                let resume =
                    self.detour(Flags::Overflow, move |code| sequences::saturate(code, width, precision, dst, src));
                self.code.bind(resume);
            }
            Inst::Combine { op, width, dst, left, right } => {
                let dst = self.gpr(dst);
                self.combine(op, width, dst, if dst == self.gpr(left) { right } else { Source::Value(left) });
            }
            Inst::Transform { op: Transform::Load(storage), dst, src, .. } if storage.ty().is_vector() => {
                self.load_vector(storage.ty(), self.xmm(dst).0, src);
            }
            Inst::Transform { op, width, dst, src } => self.transform(op, width, dst, src),
            Inst::Modify { op, width, dst } => match (op, self.gpr(dst)) {
                (Modify::Unary(op), dst) => self.code.unary(op, width, dst),
                (Modify::Shift(op, Some(count)), dst) => self.code.shift_immediate(op, width, dst, count),
                (Modify::Shift(op, None), dst) => self.code.shift(op, width, dst),
                (Modify::ReverseBytes, dst) => self.code.bswap(width, dst),
            },
            Inst::Sum { width, dst, terms } => self.sum(width, self.gpr(dst), terms),
            Inst::Widening { width, src, guarded: true, .. } => {
                let divisor = self.gpr(src);
                sequences::divide(&mut self.code, width, divisor);
            }
            Inst::Widening { op, width, src, .. } => {
                match op {
                    Unary::Idiv => self.code.spread_sign(width),
                    Unary::Div => self.code.zero(Gpr::RDX),
                    _ => {}
                }
                self.read(Source::Value(src), |code, src| code.unary(op, width, src));
            }
            Inst::Vex { op, first, second, last, tail } => {
                let (first, second) = (self.gpr(first).0, second.map_or(0, |second| self.gpr(second).0));
                let immediate = match tail {
                    Tail::Nothing => None,
                    Tail::Immediate(byte) => Some(byte),
                    Tail::Register(operand) => Some(self.gpr(operand).0 << 4),
                };
                self.read(last, |code, last| code.vex(op, first, second, last, immediate));
            }
            Inst::CopyVector { length, dst, src } => {
                self.move_vector(length, self.locations[usize::from(dst)], self.locations[usize::from(src)]);
            }
            Inst::Gather { lane, length, dst, start, indices, mask, pending } => {
                self.gather(lane, length, [dst, start, indices, mask, pending]);
            }
            Inst::Set { test, dst } => {
                let dst = self.gpr(dst);
                self.test(test);
                self.set(test.holds, dst);
                if needs_parity(test) {
                    self.code.skip_if(Flags::NoParity, |code| code.mov_constant(dst, (test.holds == Flags::Ne).into()));
                }
            }
            Inst::Select { test, width, dst, if_true, if_false } => {
                let (dst, if_true, if_false) = (self.gpr(dst), self.gpr(if_true), self.gpr(if_false));
                let (condition, other) =
                    if dst == if_true { (test.holds.negate(), if_false) } else { (test.holds, if_true) };
                self.test(test);
                self.code.cmov(condition, width, dst, other);
                if needs_parity(test) {
                    self.code.cmov(Flags::Parity, width, dst, other);
                }
            }
            Inst::Store { storage, dst, src: Source::Value(src) } if storage.ty().is_vector() => {
                self.store_vector(storage.ty(), Source::Memory(dst), self.xmm(src).0);
            }
            Inst::Store { storage, dst, src } => self.store(storage, dst, src),
            Inst::Update { op, width, dst, src } => self.alu_into(op, width, Source::Memory(dst), src),
            Inst::Touch(place) => self.access(place, |code, address| code.test(Byte, address, Gpr::RAX)),
            Inst::Prefetch(place) => self.access(place, Encoder::prefetch),
            Inst::Atomic { op, width, cell, src } => {
                let src = self.gpr(src);
                self.access(cell, |code, cell| match op {
                    Atomic::CompareAndExchange | Atomic::CompareAndSet(_) => code.lock_cmpxchg(width, cell, src),
                    Atomic::Exchange => code.xchg(width, cell, src),
                    Atomic::FetchAdd => code.lock_xadd(width, cell, src),
                });
                if let Atomic::CompareAndSet(dst) = op {
                    self.set(Flags::Eq, self.gpr(dst));
                }
            }
            Inst::Fence => self.code.fence(),
            Inst::Line(state) => {
                self.recorder.position(self.code.mark(), state, true);
                // Even a line without code needs an address of its own.
                self.code.nops(1);
            }
            Inst::Pause => self.code.pause(),
            Inst::Trap => self.code.trap(),
            _ => unreachable!("{inst:?} changes the flow of control"),
        }
    }

    fn combine(&mut self, op: Combine, width: Width, dst: Gpr, src: Source<Index>) {
        if let (Combine::Alu(op), Source::Immediate(immediate)) = (op, src) {
            return self.with_immediate(immediate, |this, value| this.code.alu_immediate(op, width, dst, value));
        }
        self.read(src, |code, src| match op {
            Combine::Alu(op) => code.alu(op, width, dst, src),
            Combine::Multiply => code.imul(width, dst, src),
            Combine::Scalar(op) => code.scalar(op, width, Xmm(dst.0), src),
            Combine::Extreme(_) => unreachable!("it has a detour"),
            Combine::Packed(op) => code.packed(op, Xmm(dst.0), src),
        });
    }

    /// `src` is immediate or in a register.
    fn alu_into(&mut self, op: Alu, width: Width, dst: Source<Index>, src: Source<Index>) {
        if let Source::Immediate(immediate) = src {
            self.with_immediate(immediate, |this, value| {
                this.read(dst, |code, dst| code.alu_immediate(op, width, dst, value));
            });
        } else {
            let src = Gpr(self.register_of(src).expect("one side is a register"));
            self.read(dst, |code, dst| code.alu_into(op, width, dst, src));
        }
    }

    fn transform(&mut self, op: Transform, width: Width, dst: Index, src: Source<Index>) {
        let (gpr, xmm) = (self.gpr(dst), self.xmm(dst));
        let is_float = self.locations[usize::from(dst)].register().is_some_and(|it| it.class() == Class::Float);
        let in_place = self.register_of(src) == Some(gpr.0);
        // These write only part of their destination, and would wait for whatever wrote the rest.
        match op {
            Transform::FromInteger(_) => self.code.packed(Packed::Xor, xmm, xmm),
            Transform::Sqrt | Transform::Round(_) | Transform::ChangePrecision if !in_place => {
                self.code.packed(Packed::Xor, xmm, xmm);
            }
            _ => {}
        }
        if let Source::Immediate(immediate) = src {
            return self.load_immediate(Dword, gpr, immediate);
        }
        let counter = if let Transform::Shift(_, count) = op { self.gpr(count) } else { gpr };
        self.read(src, |code, src| match op {
            Transform::Shift(op, _) => code.shift_by(op, width, gpr, src, counter),
            Transform::Copy if in_place => {}
            Transform::Copy | Transform::Load(_) if is_float => load_float(code, width, xmm, src),
            Transform::Copy => code.mov(width, gpr, src),
            Transform::Load(storage @ (Storage::I8 | Storage::I16)) => {
                code.sign_extend(width, storage_width(storage), gpr, src);
            }
            Transform::Load(storage) => code.zero_extend(storage_width(storage), gpr, src),
            Transform::SignExtend(from) => code.sign_extend(width, from, gpr, src),
            Transform::MultiplyBy(factor) => code.imul_immediate(width, gpr, src, factor),
            Transform::Count(op) => count(code, op, width, gpr, src),
            Transform::Sqrt => code.scalar(Scalar::Sqrt, width, xmm, src),
            Transform::Round(mode) => code.round(mode, width, xmm, src),
            Transform::ChangePrecision => {
                code.scalar(Scalar::Convert, if width == Qword { Dword } else { Qword }, xmm, src)
            }
            Transform::FromInteger(from) => code.int_to_scalar(width, from, xmm, src),
            Transform::ToInteger(_) => unreachable!("it has a detour"),
            Transform::BitsToFloat => code.bits_to_xmm(width, xmm, src),
            Transform::BitsFromFloat => code.bits_from_xmm(width, gpr, as_xmm(src)),
        });
    }

    fn sum(&mut self, width: Width, dst: Gpr, terms: Place<Index>) {
        self.access(terms, |code, address| match address {
            Address { base: Some(base), index: Some(index), shift: 0, displacement: 0, relocated: false }
                if dst == base || dst == index =>
            {
                code.alu(Alu::Add, width, dst, if dst == base { index } else { base });
            }
            Address { base: Some(base), index: None, displacement, relocated: false, .. } if dst == base => {
                code.alu_immediate(Alu::Add, width, dst, displacement);
            }
            _ => code.lea(width, dst, address),
        });
    }

    fn store(&mut self, storage: Storage, dst: Place<Index>, src: Source<Index>) {
        let width = storage_width(storage);
        if let Source::Immediate(immediate) = src {
            return self.with_immediate(immediate, |this, value| {
                this.access(dst, |code, dst| code.store_immediate(width, dst, value));
            });
        }
        let src = self.register_of(src).expect("a stored value is in a register");
        if storage.ty().is_floating() {
            self.access(dst, |code, dst| code.store_scalar(width, dst, Xmm(src)));
        } else {
            self.access(dst, |code, dst| code.store(width, dst, Gpr(src)));
        }
    }

    /// Sets the flags.
    pub(super) fn test(&mut self, Test { compare, width, left, right, .. }: Test) {
        match (compare, self.register_of(left), right) {
            (Compare::Floats, left, _) => {
                let left = Xmm(left.expect("the left side is in a register"));
                self.read(right, |code, right| code.compare_scalar(width, left, right));
            }
            (Compare::Integers, Some(left), Source::Immediate(Immediate::Known(0))) => {
                self.code.test(width, Gpr(left), Gpr(left));
            }
            (Compare::Integers, Some(left), _) => self.combine(Combine::Alu(Alu::Cmp), width, Gpr(left), right),
            (Compare::Result(op, temporary), ..) => {
                let result = self.gpr(temporary);
                self.read(left, |code, left| code.mov(width, result, left));
                match (op, right) {
                    (Combine::Multiply, Source::Immediate(Immediate::Known(factor))) => {
                        self.code.imul_immediate(width, result, result, factor);
                    }
                    _ => self.combine(op, width, result, right),
                }
            }
            (Compare::Integers, None, _) => self.alu_into(Alu::Cmp, width, left, right),
            (Compare::Bits, _, Source::Immediate(mask)) => self.with_immediate(mask, |this, mask| {
                this.read(left, |code, left| code.test_immediate(width, left, mask));
            }),
            (Compare::Bits, Some(left), _) => self.read(right, |code, right| code.test(width, right, Gpr(left))),
            (Compare::Bits, None, _) => {
                let right = Gpr(self.register_of(right).expect("one side is a register"));
                self.read(left, |code, left| code.test(width, left, right));
            }
        }
    }

    fn set(&mut self, condition: Flags, dst: Gpr) {
        self.code.set(condition, dst);
        self.code.zero_extend(Byte, dst, dst);
    }

    pub(super) fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::Move { value, from, to } => {
                let ty = self.program.values[value.index()].ty;
                let width = width_of(ty);
                match (to, from) {
                    _ if ty.is_vector() => self.move_vector(length_of(ty), to, from),
                    (Location::Register(to), _) if ty.is_floating() => {
                        load_float(&mut self.code, width, Xmm(to.number()), rm(from));
                    }
                    (Location::Register(to), _) => self.code.mov(width, Gpr(to.number()), rm(from)),
                    (Location::Slot(to), Location::Register(from)) if ty.is_floating() => {
                        self.code.store_scalar(width, slot_address(to), Xmm(from.number()));
                    }
                    (Location::Slot(_), Location::Register(from)) => self.code.store(width, rm(to), Gpr(from.number())),
                    (Location::Slot(to), Location::Slot(from)) => {
                        self.code.copy_word(slot_address(to), slot_address(from))
                    }
                    _ => unreachable!("{edit:?} names no place"),
                }
            }
            Edit::Swap(first, second) if first.class() == Class::Float => {
                for (dst, src) in [(first, second), (second, first), (first, second)] {
                    let (dst, src) = (Xmm(dst.number()), Xmm(src.number()));
                    match self.vector_length() {
                        Length::Xmm => self.code.packed(Packed::Xor, dst, src),
                        length => self.code.vex(Vex::VPXOR.on(length), dst.0, dst.0, src, None),
                    }
                }
            }
            Edit::Swap(first, second) => self.code.xchg(Qword, Gpr(first.number()), Gpr(second.number())),
            Edit::Materialize { value, to } => {
                let info = self.program.values[value.index()];
                match info.constant.expect("a constant") {
                    Known::Scalar(constant) => self.materialize(constant, to),
                    Known::Vector(number) => self.materialize_vector(info.ty, number, to),
                }
            }
        }
    }

    fn materialize(&mut self, constant: Constant, to: Location) {
        let width = width_of(constant.ty());
        let bits = match constant {
            Constant::Float(bits) => bits.into(),
            Constant::Double(bits) => bits,
            Constant::Long(value) => value as u64,
            _ => 0,
        };
        match (to, Immediate::of(constant)) {
            (Location::Register(to), _) if constant.ty().is_floating() => {
                let to = Xmm(to.number());
                if bits == 0 {
                    self.code.packed(Packed::Xor, to, to);
                } else {
                    self.read(Source::Literal(bits), |code, literal| load_float(code, width, to, literal));
                }
            }
            (Location::Register(to), Some(immediate)) => self.load_immediate(width, Gpr(to.number()), immediate),
            (Location::Register(to), None) => self.code.mov_constant(Gpr(to.number()), bits),
            (Location::Slot(_), Some(immediate)) => {
                self.with_immediate(immediate, |this, value| this.code.store_immediate(width, rm(to), value));
            }
            (Location::Slot(slot), None) => {
                let low = slot_address(slot);
                self.code.store_immediate(Dword, low, bits as i32);
                self.code.store_immediate(Dword, Address::at(Gpr::RSP, low.displacement + 4), (bits >> 32) as i32);
            }
            (Location::Constant, _) => unreachable!("a constant is made somewhere"),
        }
    }

    fn load_immediate(&mut self, width: Width, dst: Gpr, immediate: Immediate) {
        match immediate {
            Immediate::Known(0) => self.code.zero(dst),
            Immediate::Known(value) if width == Qword => self.code.mov_constant(dst, i64::from(value) as u64),
            Immediate::Known(value) => self.code.mov_constant(dst, (value as u32).into()),
            Immediate::Relocated(target) => {
                self.code.mov_constant(dst, 0);
                self.relocate(target);
            }
        }
    }
}

/// Whether the flags alone would call NaN equal to everything.
pub(super) fn needs_parity(test: Test) -> bool {
    test.compare == Compare::Floats && matches!(test.holds, Flags::Eq | Flags::Ne)
}

fn as_xmm(rm: Rm) -> Xmm {
    let Rm::Register(number) = rm else { unreachable!("the source is in a register") };
    Xmm(number)
}

fn load_float(code: &mut Encoder, width: Width, dst: Xmm, src: Rm) {
    match src {
        Rm::Register(_) => code.packed(Packed::Move, dst, src),
        _ => code.scalar(Scalar::Load, width, dst, src),
    }
}

/// Counts ones, or the zeros that a scan passes. A scan of zero sets the zero flag and finds nothing.
fn count(code: &mut Encoder, op: BitCount, width: Width, dst: Gpr, src: Rm) {
    let bits = width.bits();
    code.bit_count(op, width, dst, src);
    match op {
        BitCount::Popcnt | BitCount::Lzcnt | BitCount::Tzcnt => {}
        BitCount::Bsf => code.skip_if(Flags::Ne, |code| code.mov_constant(dst, bits.into())),
        BitCount::Bsr => {
            code.skip_if(Flags::Ne, |code| code.mov_constant(dst, (2 * bits - 1).into()));
            code.alu_immediate(Alu::Xor, Dword, dst, i32::from(bits - 1));
        }
    }
}
