//! Collects instructions and resolves their labels.

use crate::memory::Single;
use crate::reg::{IP1, SP, ZR};
use crate::{Address, Alu, Cond, Extend, Op, Transfer, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// An instruction cannot reach its label: a test of a bit reaches 32 KB, and all others but a jump 1 MB.
#[derive(Debug, PartialEq, Eq)]
pub struct TooFar;

/// Where a word has the distance to a label.
#[derive(Clone, Copy)]
enum Field {
    /// In words from itself: the lowest bit, and how many it has.
    Words(u32, u32),
    /// All of it, in bytes from the start of its table.
    Entry(Label),
}

const NEAR: Field = Field::Words(5, 19);

#[derive(Default)]
pub struct Encoder {
    pub(crate) words: Vec<u32>,
    /// The offset of each label that is bound.
    labels: Vec<Option<u32>>,
    uses: Vec<(usize, Label, Field)>,
    pub(crate) single: Option<Single>,
}

impl Encoder {
    pub fn with_capacity(instructions: usize) -> Self {
        Self { words: Vec::with_capacity(instructions), ..Self::default() }
    }

    pub fn put(&mut self, op: Op) {
        self.words.push(op.0);
    }

    /// In bytes.
    pub fn size(&self) -> u32 {
        4 * self.words.len() as u32
    }

    /// The offset of the next instruction, which will not become part of the last.
    pub fn mark(&mut self) -> u32 {
        self.single = None;
        self.size()
    }

    /// The offset of the last instruction.
    pub fn last(&self) -> u32 {
        self.size() - 4
    }

    pub fn align(&mut self, alignment: u32) {
        self.words.resize(self.size().next_multiple_of(alignment) as usize / 4, Op::NOP.0);
    }

    /// Whole words.
    pub fn data(&mut self, bytes: &[u8]) {
        self.words.extend(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let offset = self.mark();
        assert!(self.labels[label.0 as usize].replace(offset).is_none(), "a label is bound once");
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn offset_of(&self, label: Label) -> u32 {
        self.labels[label.0 as usize].expect("the label is bound")
    }

    fn refer(&mut self, op: Op, label: Label, field: Field) {
        self.uses.push((self.words.len(), label, field));
        self.put(op);
    }

    pub fn jump(&mut self, target: Label) {
        self.refer(Op::B, target, Field::Words(0, 26));
    }

    pub fn call(&mut self, target: Label) {
        self.refer(Op::BL, target, Field::Words(0, 26));
    }

    pub fn jump_if(&mut self, condition: Cond, target: Label) {
        self.refer(Op(0x5400_0000 | condition as u32), target, NEAR);
    }

    pub fn jump_if_zero(&mut self, is_zero: bool, width: Width, register: u8, target: Label) {
        self.refer(Op(0x3400_0000 | (width as u32) << 31 | u32::from(!is_zero) << 24).d(register), target, NEAR);
    }

    pub fn jump_if_bit(&mut self, is_set: bool, bit: u32, register: u8, target: Label) {
        let op = Op(0x3600_0000 | (bit >> 5) << 31 | u32::from(is_set) << 24 | (bit & 31) << 19);
        self.refer(op.d(register), target, Field::Words(5, 14));
    }

    pub fn address_of(&mut self, dst: u8, label: Label) {
        self.refer(Op(0x1000_0000).d(dst), label, NEAR);
    }

    pub fn load_literal(&mut self, load: Transfer, dst: u8, label: Label) {
        self.refer(load.literal().d(dst), label, NEAR);
    }

    pub fn table_entry(&mut self, table: Label, target: Label) {
        self.refer(Op(0), target, Field::Entry(table));
    }

    pub fn finish(&self) -> Result<Vec<u8>, TooFar> {
        let mut words = self.words.clone();
        for &(at, label, field) in &self.uses {
            words[at] |= match field {
                Field::Entry(table) => self.offset_of(label).wrapping_sub(self.offset_of(table)),
                Field::Words(lowest, bits) => {
                    let distance = (self.offset_of(label) / 4) as i32 - at as i32;
                    if !matches!(distance >> (bits - 1), 0 | -1) {
                        return Err(TooFar);
                    }
                    (distance as u32 & ((1 << bits) - 1)) << lowest
                }
            };
        }
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }

    /// Either may be the stack pointer.
    pub fn mov(&mut self, width: Width, dst: u8, src: u8) {
        if dst == SP || src == SP { self.lea(dst, Address::at(src, 0)) } else { self.put(Op::mov(width).d(dst).m(src)) }
    }

    /// In as few instructions as its halfwords allow.
    pub fn constant(&mut self, width: Width, dst: u8, value: u64) {
        let width = if value >> 32 == 0 { Width::W } else { width };
        let parts = || (0..width.bits() / 16).map(|part| (part, (value >> (16 * part)) as u16));
        let other_than = |filler: u16| parts().filter(move |it| it.1 != filler);
        let filler = if other_than(u16::MAX).count() < other_than(0).count() { u16::MAX } else { 0 };
        if let Some(op) = Op::immediate(Alu::Orr, width, value as i64).filter(|_| other_than(filler).count() > 1) {
            return self.put(op.d(dst).n(ZR));
        }
        let (part, bits) = other_than(filler).next().unwrap_or((0, filler));
        self.put(if filler == 0 { Op::movz(width, bits, part) } else { Op::movn(width, !bits, part) }.d(dst));
        other_than(filler).skip(1).for_each(|(part, bits)| self.put(Op::movk(width, bits, part).d(dst)));
    }

    /// `dst = left op right`. In a sum or a difference, the first two may be the stack pointer.
    pub fn alu(&mut self, op: Alu, width: Width, dst: u8, left: u8, right: u8) {
        let op = if dst == SP || left == SP { Op::extended(op, Extend::Uxtx, 0) } else { Op::alu(op, width) };
        self.put(op.d(dst).n(left).m(right));
    }

    /// The same with any constant, which may need `IP1`.
    pub fn alu_constant(&mut self, op: Alu, width: Width, dst: u8, left: u8, right: i64) {
        if let Some(op) = Op::immediate(op, width, right) {
            return self.put(op.d(dst).n(left));
        }
        self.constant(width, IP1, right as u64);
        self.alu(op, width, dst, left, IP1);
    }
}
