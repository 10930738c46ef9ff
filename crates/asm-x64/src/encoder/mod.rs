//! The x86-64 encoder. This file holds the buffer, its labels and branch relaxation.
//!
//! A relaxed jump or alignment takes no bytes until [`Encoder::finish`] has chosen its size. So a place in the code
//! is a [`Mark`], which [`Code::offset`] turns into an offset afterwards.

mod instructions;
mod operand;
#[cfg(test)]
mod tests;
mod vex;

pub use operand::*;
pub use vex::{Length, Vex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// A place in the code: how many fixed bytes and how many elastic pieces come before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    bytes: u32,
    pieces: u32,
}

#[derive(Clone, Copy)]
enum Elastic {
    Jump { condition: Option<Flags>, target: Label },
    Align { alignment: u8, most: u8 },
}

#[derive(Clone, Copy)]
struct Piece {
    after_bytes: u32,
    size: u8,
    kind: Elastic,
}

/// Four bytes that become the distance from `origin` to `target`.
struct Fixup {
    field: Mark,
    origin: Origin,
    target: Label,
}

enum Origin {
    /// The end of the instruction, which is this many bytes after the start of the field.
    After(u8),
    Label(Label),
}

const SHORT_JUMP: u8 = 2;
const INT3: u8 = 0xcc;

#[derive(Default)]
pub struct Encoder {
    bytes: Vec<u8>,
    labels: Vec<Option<Mark>>,
    pieces: Vec<Piece>,
    fixups: Vec<Fixup>,
    last_displacement: Mark,
    prefers_vex: bool,
}

/// Finished machine code.
pub struct Code {
    pub bytes: Vec<u8>,
    labels: Vec<Option<Mark>>,
    /// The total size of the first `n` elastic pieces.
    growth: Vec<u32>,
}

impl Code {
    pub fn offset(&self, mark: Mark) -> u32 {
        mark.bytes + self.growth[mark.pieces as usize]
    }

    pub fn offset_of(&self, label: Label) -> u32 {
        self.offset(self.labels[label.0 as usize].expect("every label in use is bound"))
    }
}

impl Encoder {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ..Self::default() }
    }

    pub fn mark(&self) -> Mark {
        Mark { bytes: self.bytes.len() as u32, pieces: self.pieces.len() as u32 }
    }

    /// The size of the code so far if every jump turns out short.
    pub fn least_size(&self) -> usize {
        self.bytes.len() + self.pieces.iter().map(|piece| usize::from(piece.size)).sum::<usize>()
    }

    /// The last four bytes: a relocated immediate, or the distance of a relocated call.
    pub fn last_immediate(&self) -> Mark {
        Mark { bytes: self.bytes.len() as u32 - 4, ..self.mark() }
    }

    /// The displacement of the latest memory operand.
    pub fn last_displacement(&self) -> Mark {
        self.last_displacement
    }

    /// The offset of a mark in code that has nothing relaxed before it.
    pub fn fixed_offset(mark: Mark) -> u32 {
        assert_eq!(mark.pieces, 0, "the offset depends on relaxation");
        mark.bytes
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let mark = self.mark();
        let earlier = self.labels[label.0 as usize].replace(mark);
        assert!(earlier.is_none(), "{label:?} is bound twice");
    }

    pub fn mark_of(&self, label: Label) -> Option<Mark> {
        self.labels[label.0 as usize]
    }

    pub fn data(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// An entry of a jump table: the distance from `table` to `target`.
    pub fn table_entry(&mut self, table: Label, target: Label) {
        self.distance(Origin::Label(table), target);
    }

    /// A jump in the shortest form that reaches its target.
    pub fn jump(&mut self, target: Label) {
        self.elastic(SHORT_JUMP, Elastic::Jump { condition: None, target });
    }

    pub fn jump_if(&mut self, condition: Flags, target: Label) {
        self.elastic(SHORT_JUMP, Elastic::Jump { condition: Some(condition), target });
    }

    /// Pads with no-ops to a multiple of `alignment`, unless that takes more than `most` bytes.
    pub fn align(&mut self, alignment: u8, most: u8) {
        self.elastic(0, Elastic::Align { alignment, most });
    }

    /// A jump that is never relaxed, for code that needs its offsets before it is finished.
    pub fn jump_fixed(&mut self, condition: Option<Flags>, target: Label) {
        long_jump_opcode(&mut self.bytes, condition);
        self.distance(Origin::After(4), target);
    }

    /// Jumps over the few bytes that `skipped` emits, none of which may be relaxed.
    pub fn skip_if(&mut self, condition: Flags, skipped: impl FnOnce(&mut Self)) {
        self.data(&[0x70 | condition as u8, 0]);
        let start = self.mark();
        skipped(self);
        assert_eq!(start.pieces, self.mark().pieces);
        let distance = i8::try_from(self.mark().bytes - start.bytes).expect("a short jump reaches");
        self.bytes[start.bytes as usize - 1] = distance as u8;
    }

    pub fn nops(&mut self, count: usize) {
        write_nops(&mut self.bytes, count);
    }

    fn elastic(&mut self, size: u8, kind: Elastic) {
        self.pieces.push(Piece { after_bytes: self.bytes.len() as u32, size, kind });
    }

    fn distance(&mut self, origin: Origin, target: Label) {
        self.fixups.push(Fixup { field: self.mark(), origin, target });
        self.data(&[0; 4]);
    }

    pub fn finish(self) -> Code {
        let Self { bytes: fixed, labels, mut pieces, fixups, .. } = self;
        let mut code = Code { bytes: Vec::new(), labels, growth: vec![0; pieces.len() + 1] };
        relax(&mut pieces, &mut code);

        let mut bytes = Vec::with_capacity(fixed.len() + code.growth[pieces.len()] as usize);
        let mut copied = 0;
        for piece in &pieces {
            bytes.extend_from_slice(&fixed[copied..piece.after_bytes as usize]);
            copied = piece.after_bytes as usize;
            let Elastic::Jump { condition, target } = piece.kind else {
                write_nops(&mut bytes, piece.size.into());
                continue;
            };
            let distance = code.offset_of(target).wrapping_sub(bytes.len() as u32 + u32::from(piece.size));
            if piece.size == SHORT_JUMP {
                bytes.extend([condition.map_or(0xeb, |flags| 0x70 | flags as u8), distance as u8]);
            } else {
                long_jump_opcode(&mut bytes, condition);
                bytes.extend(distance.to_le_bytes());
            }
        }
        bytes.extend_from_slice(&fixed[copied..]);

        for fixup in fixups {
            let field = code.offset(fixup.field);
            let origin = match fixup.origin {
                Origin::After(size) => field + u32::from(size),
                Origin::Label(label) => code.offset_of(label),
            };
            let distance = code.offset_of(fixup.target).wrapping_sub(origin);
            bytes[field as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        code.bytes = bytes;
        code
    }
}

/// Chooses the size of each piece. Jumps start short and only ever grow, so this ends.
fn relax(pieces: &mut [Piece], code: &mut Code) {
    loop {
        for (index, piece) in pieces.iter_mut().enumerate() {
            if let Elastic::Align { alignment, most } = piece.kind {
                let offset = piece.after_bytes + code.growth[index];
                let padding = (offset.next_multiple_of(alignment.into()) - offset) as u8;
                piece.size = if padding <= most { padding } else { 0 };
            }
            code.growth[index + 1] = code.growth[index] + u32::from(piece.size);
        }
        let mut grew = false;
        for (index, piece) in pieces.iter_mut().enumerate() {
            if let (Elastic::Jump { condition, target }, SHORT_JUMP) = (piece.kind, piece.size) {
                let end = piece.after_bytes + code.growth[index + 1];
                if i8::try_from(code.offset_of(target).wrapping_sub(end) as i32).is_err() {
                    piece.size = if condition.is_some() { 6 } else { 5 };
                    grew = true;
                }
            }
        }
        if !grew {
            return;
        }
    }
}

fn long_jump_opcode(bytes: &mut Vec<u8>, condition: Option<Flags>) {
    match condition {
        Some(flags) => bytes.extend([0x0f, 0x80 | flags as u8]),
        None => bytes.push(0xe9),
    }
}

fn write_nops(bytes: &mut Vec<u8>, mut count: usize) {
    const NOPS: [&[u8]; 8] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while count > 0 {
        let nop = NOPS[count.min(NOPS.len()) - 1];
        bytes.extend_from_slice(nop);
        count -= nop.len();
    }
}
