//! Rewrites the constant indices inside bytecode and attributes, for a reader that numbers constants its own way.
//!
//! Each function stops where the data is malformed, and leaves that for whoever reads the copy to report.

use crate::bytecode::instructions;
use crate::{Instruction, opcode};

/// Appends `code` to `out`. `number` gets an opcode and its index, which it must not raise, since that of `ldc` has to
/// fit a byte. `call_site` gets the new index of each `invokedynamic`, and returns what goes in the instruction's last
/// two bytes.
pub fn code(
    code: &[u8],
    out: &mut Vec<u8>,
    mut number: impl FnMut(u8, u16) -> u16,
    mut call_site: impl FnMut(u16) -> u16,
) {
    use Instruction::*;
    let start = out.len();
    out.extend_from_slice(code);
    for (bci, instruction) in instructions(code).map_while(Result::ok) {
        let operands = &mut out[start + bci.index() + 1..];
        let mut number = |index| number(code[bci.index()], index);
        match instruction {
            Ldc(index) if code[bci.index()] == opcode::LDC => operands[0] = number(index) as u8,
            InvokeDynamic { constant, site } => {
                let constant = number(constant);
                // Bytes that should have been zero become the index of nothing, for the verifier to refuse.
                let site = if site == 0 { call_site(constant) } else { u16::MAX };
                operands[..4].copy_from_slice([constant, site].map(u16::to_be_bytes).as_flattened());
            }
            _ => {
                if let Some(index) = instruction.constant() {
                    operands[..2].copy_from_slice(&number(index).to_be_bytes());
                }
            }
        }
    }
}

/// The attributes whose contents hold constant indices at varying places.
#[derive(Clone, Copy, Debug)]
pub enum Contents {
    StackMapTable,
    Annotations,
    ParameterAnnotations,
    TypeAnnotations,
    AnnotationDefault,
}

/// Replaces each constant index in the contents of an attribute with what `number` makes of it.
pub fn attribute(contents: Contents, bytes: &mut [u8], number: impl FnMut(u16) -> u16) {
    let mut cursor = Cursor { rest: bytes, number };
    match contents {
        Contents::StackMapTable => cursor.repeat(Cursor::frame),
        Contents::Annotations => cursor.repeat(Cursor::annotation),
        Contents::ParameterAnnotations => {
            cursor.u8().and_then(|count| (0..count).try_for_each(|_| cursor.repeat(Cursor::annotation)))
        }
        Contents::TypeAnnotations => cursor.repeat(Cursor::type_annotation),
        Contents::AnnotationDefault => cursor.values(1, false),
    };
}

struct Cursor<'a, F> {
    rest: &'a mut [u8],
    number: F,
}

impl<'a, F: FnMut(u16) -> u16> Cursor<'a, F> {
    fn take(&mut self, count: usize) -> Option<&'a mut [u8]> {
        self.rest.split_off_mut(..count)
    }

    fn skip(&mut self, count: usize) -> Option<()> {
        self.take(count).map(drop)
    }

    fn u8(&mut self) -> Option<u8> {
        Some(self.take(1)?[0])
    }

    fn u16(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes([self.u8()?, self.u8()?]))
    }

    fn index(&mut self) -> Option<()> {
        let bytes = self.take(2)?;
        let index = (self.number)(u16::from_be_bytes([bytes[0], bytes[1]]));
        bytes.copy_from_slice(&index.to_be_bytes());
        Some(())
    }

    /// A count, and that many items.
    fn repeat(&mut self, item: impl Fn(&mut Self) -> Option<()>) -> Option<()> {
        (0..self.u16()?).try_for_each(|_| item(self))
    }

    /// JVMS 4.7.4.
    fn frame(&mut self) -> Option<()> {
        match self.u8()? {
            0..64 => Some(()),
            64..128 => self.verification_type(),
            128..247 => None,
            247 => self.skip(2).and_then(|()| self.verification_type()),
            tag @ 248..255 => self.skip(2).and_then(|()| (251..tag).try_for_each(|_| self.verification_type())),
            255 => self.skip(2).and_then(|()| (0..2).try_for_each(|_| self.repeat(Self::verification_type))),
        }
    }

    fn verification_type(&mut self) -> Option<()> {
        match self.u8()? {
            7 => self.index(),
            8 => self.skip(2),
            _ => Some(()),
        }
    }

    /// JVMS 4.7.16.
    fn annotation(&mut self) -> Option<()> {
        self.index()?;
        let pairs = self.u16()?;
        self.values(pairs, true)
    }

    /// Keeps its own stack, since hostile values nest deeper than a thread's stack reaches.
    fn values(&mut self, mut count: u16, mut are_named: bool) -> Option<()> {
        let mut enclosing = Vec::new();
        loop {
            while count == 0 {
                let Some(outer) = enclosing.pop() else { return Some(()) };
                (count, are_named) = outer;
            }
            count -= 1;
            if are_named {
                self.index()?;
            }
            match self.u8()? {
                tag @ (b'@' | b'[') => {
                    enclosing.push((count, are_named));
                    are_named = tag == b'@';
                    if are_named {
                        self.index()?;
                    }
                    count = self.u16()?;
                }
                b'e' => (0..2).try_for_each(|_| self.index())?,
                _ => self.index()?,
            }
        }
    }

    /// JVMS 4.7.20: a target, a path and an annotation.
    fn type_annotation(&mut self) -> Option<()> {
        let target_size = match self.u8()? {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 | 0x42..=0x46 => 2,
            0x47..=0x4b => 3,
            0x40 | 0x41 => 6 * usize::from(self.u16()?),
            _ => return None,
        };
        self.skip(target_size)?;
        let path_length = self.u8()?;
        self.skip(2 * usize::from(path_length))?;
        self.annotation()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::opcode::{BIPUSH, GETFIELD, INVOKEDYNAMIC, LDC};

    #[test]
    fn only_the_indices_in_code_change() {
        let mut out = vec![0];
        let bytes = [BIPUSH, LDC, LDC, 9, GETFIELD, 1, 0, INVOKEDYNAMIC, 0, 4, 0, 0, GETFIELD, 7];
        code(&bytes, &mut out, |_, index| index / 2, |constant| constant + 256);
        assert_eq!(out, [0, BIPUSH, LDC, LDC, 4, GETFIELD, 0, 128, INVOKEDYNAMIC, 0, 2, 1, 2, GETFIELD, 7]);
    }

    /// In each, the indices are 99 and the rest is whole. Cut anywhere, it is still safe to read.
    #[test]
    fn only_the_indices_in_attributes_change() {
        let nested = [0, 99, 0, 2, 0, 99, b'[', 0, 2, b'@', 0, 99, 0, 0, b'e', 0, 99, 0, 99, 0, 99, b'I', 0, 99];
        let frames = [0, 4, 7, 70, 7, 0, 99, 253, 0, 7, 8, 0, 7, 7, 0, 99, 255, 0, 7, 0, 1, 1, 0, 1, 7, 0, 99];
        for (contents, bytes) in [
            (Contents::StackMapTable, frames.to_vec()),
            (Contents::Annotations, [&[0, 1][..], &nested].concat()),
            (Contents::ParameterAnnotations, [&[2, 0, 0, 0, 1][..], &nested].concat()),
            (Contents::TypeAnnotations, [&[0, 1, 0x10, 255, 255, 1, 3, 0][..], &nested].concat()),
            (Contents::AnnotationDefault, [b"@", &nested[..]].concat()),
        ] {
            (0..bytes.len()).for_each(|cut| attribute(contents, &mut bytes[..cut].to_vec(), |index| index));
            let mut copy = bytes.clone();
            attribute(contents, &mut copy, |index| index + 1);
            let expected: Vec<_> = bytes.iter().map(|&byte| byte + u8::from(byte == 99)).collect();
            assert_eq!(copy, expected, "{contents:?}");
        }
    }
}
