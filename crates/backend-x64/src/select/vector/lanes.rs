//! The operations that move lanes: within a vector, and between vectors and scalars.

use asm_x64::encoder::{Length, Vex, Width};
use compiler::ir::{self, Binary, Constant, Lanewise, Storage, Type};
use regalloc::Value;

use super::Shape;
use crate::lir::{Tail, Transform, length_of, storage_width};
use crate::select::{Selector, immediate};

impl Selector<'_> {
    pub(super) fn broadcast_node(&mut self, of: Shape, id: ir::Value) -> Value {
        let mut scalar = self.value_or_memory(id);
        if !of.is_floating() && !self.folding.is_folded(id) {
            scalar = self.op1(of.either(Vex::VMOVD_IN, Vex::VMOVQ_IN), Shape { ty: Type::V128, ..of }, scalar).into();
        }
        self.op1(of.pick([Vex::VPBROADCASTB, Vex::VPBROADCASTW, Vex::VPBROADCASTD, Vex::VPBROADCASTQ]), of, scalar)
    }

    /// The 128 bits with this number. The first are the vector itself, of which an instruction takes what it needs.
    pub(super) fn part(&mut self, vector: Value, number: u8) -> Value {
        match number {
            0 => vector,
            _ => self.extraction(Vex::VEXTRACTI128.on(Length::Ymm), Type::V128, vector, Tail::Immediate(number)),
        }
    }

    pub(super) fn extract(&mut self, lane: Storage, vector: Value, index: u8) -> Value {
        let (of, offset) = (Shape { ty: Type::V128, lane }, index << lane.shift());
        let (part, offset) = (self.part(vector, offset / 16), offset % 16);
        if of.is_floating() {
            let lowest = if offset == 0 { part } else { self.op1_with(Vex::VPSRLDQ, of, part, offset) };
            return self.temporary(lane.ty(), |this, dst| this.copy(dst, lowest));
        }
        let (op, tail) = match offset >> lane.shift() {
            0 => (of.either(Vex::VMOVD_OUT, Vex::VMOVQ_OUT), Tail::Nothing),
            index => (of.pick([Vex::VPEXTRB, Vex::VPEXTRW, Vex::VPEXTRD, Vex::VPEXTRQ]), Tail::Immediate(index)),
        };
        let bits = self.extraction(op, lane.ty(), part, tail);
        if lane.bits() >= 32 {
            return bits;
        }
        let extend = Transform::SignExtend(storage_width(lane));
        self.temporary(Type::Int, |this, dst| this.transform(extend, Width::Dword, dst, bits.into()))
    }

    /// Combines the halves of what is left, until that is one lane.
    pub(super) fn reduce(&mut self, op: Lanewise, of: Shape, mut vector: Value) -> Value {
        let small = Shape { ty: Type::V128, ..of };
        for shift in (of.lane.shift().into()..of.ty.size().ilog2()).rev() {
            let upper = match 1 << shift {
                16 => self.part(vector, 1),
                bytes => self.op1_with(Vex::VPSRLDQ, small, vector, bytes),
            };
            vector = self.binary_lanes(op, small, vector, upper);
        }
        self.extract(of.lane, vector, 0)
    }

    pub(super) fn mask_bits(&mut self, of: Shape, mask: Value) -> Value {
        let (op, mask) = match of.lane.bits() {
            8 => (Vex::VPMOVMSKB.on(length_of(of.ty)), mask),
            16 => {
                let upper = if of.ty == Type::V256 {
                    self.part(mask, 1)
                } else {
                    self.constant(Constant::Mask(Type::V128, false))
                };
                (Vex::VPMOVMSKB, self.op2(Vex::VPACKSSWB, Shape { ty: Type::V128, ..of }, mask, upper))
            }
            _ => (of.either(Vex::VMOVMSKPS, Vex::VMOVMSKPD).on(length_of(of.ty)), mask),
        };
        let bits = self.instruction(op, Type::Long, None, mask.into(), Tail::Nothing);
        if of.ty != Type::V64 {
            return bits;
        }
        let own = immediate((1 << of.ty.lanes(of.lane)) - 1);
        self.temporary(Type::Long, |this, dst| this.arithmetic(Binary::And, dst, bits, own))
    }

    pub(super) fn permute(&mut self, of: Shape, vector: Value, indices: Value) -> Value {
        const LOW_HALF_TWICE: u8 = 0b10_10_00_00;
        const SWAP_PARTS: u8 = 0b01_00_11_10;
        match (of.lane.bits(), of.ty) {
            // Index `i` stands for the two lanes `2i` and `2i + 1` of half the size.
            (64, _) => {
                let twice = self.op1_with(Vex::VPSHUFD, of, indices, LOW_HALF_TWICE);
                let even = self.op2(Vex::VPADDD, of, twice, twice);
                let halves = self.op2_splat(Vex::VPOR, of, even, 1 << 32);
                self.permute(of.with(Storage::I32), vector, halves)
            }
            (16, _) => {
                let even = self.op2_splat(Vex::VPMULLW, of, indices, 0x0202);
                let halves = self.op2_splat(Vex::VPOR, of, even, 1 << 8);
                self.permute(of.with(Storage::I8), vector, halves)
            }
            (32, Type::V256) => self.op2(Vex::VPERMD, of, indices, vector),
            (32, _) => self.op2(Vex::VPERMILPS, of, vector, indices),
            // Bytes move only within their 128 bits, so each is also looked up with those swapped.
            (_, Type::V256) => {
                let swapped = self.op1_with(Vex::VPERMQ, of, vector, SWAP_PARTS);
                let [near, far] = [vector, swapped].map(|table| self.op2(Vex::VPSHUFB, of, table, indices));
                let own = self.literal(of, |number| (number & 16).into());
                let crossing = self.op2(Vex::VPXOR, of, indices, own);
                let signs = self.op1_with(Vex::VPSLLW_BY, of, crossing, 3);
                self.blend(of, signs, far, near)
            }
            _ => self.op2(Vex::VPSHUFB, of, vector, indices),
        }
    }

    /// The mask has four bits for each 32. With those, `pext` or `pdep` moves a list of indices as the lanes must move.
    /// The top bit of each index says that it is there.
    pub(super) fn compress_or_expand(&mut self, op: Vex, of: Shape, vector: Value, mask: Value) -> Value {
        let (chosen, of) = (self.mask_bits(of.with(Storage::I8), mask), of.with(Storage::I32));
        let list = self.constant(Constant::Int(0xfedc_ba98_u32 as i32));
        let moved = self.instruction(op, Type::Int, Some(list), chosen.into(), Tail::Nothing);
        let lowest = self.op1(Vex::VMOVD_IN, Shape { ty: Type::V128, ..of }, moved);
        let (lists, positions) =
            (self.op1(Vex::VPBROADCASTD, of, lowest), self.literal(of, |number| (4 * number).into()));
        let indices = self.op2(Vex::VPSRLVD, of, lists, positions);
        let (permuted, is_there) = (self.permute(of, vector, indices), self.op1_with(Vex::VPSLLD_BY, of, indices, 28));
        let zero = self.splat(of, 0);
        self.blend(of, is_there, permuted, zero)
    }
}
