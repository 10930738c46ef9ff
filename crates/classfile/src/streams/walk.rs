//! Goes through a class file (JVMS 4.1), and says for each part which stream has it and what to expect.
//!
//! `javac` numbers constants in the order in which it first needs them. So an index is most likely that of the first
//! constant of its kind which nothing has named yet.

use std::ops::Range;

use super::Stream::{self, *};
use super::coder::Coder;
use super::models::{Near, Plain, Ranked, Ranking};
use crate::opcode as op;

/// The kinds of constant that an index can be expected to name.
#[derive(Clone, Copy)]
enum Kind {
    Utf8,
    Class,
    NameAndType,
    Field,
    Method,
    /// What `ldc` and `invokedynamic` name.
    Loadable,
}

const KINDS: usize = Kind::Loadable as usize + 1;

struct Walk<'a, C> {
    coder: &'a mut C,
    constants: [Ranking; KINDS],
    /// For each kind, the rank of the first constant that nothing has named.
    unnamed: [u32; KINDS],
    /// Where each `Utf8` constant is in the file, by its rank.
    texts: Vec<Range<usize>>,
    /// The instructions of the current method, and the end of its code.
    instructions: Ranking,
    code_length: u32,
    /// The rank of the `Utf8` constant near which the names of attributes are.
    first_attribute: u32,
    /// The last line number, and the last operand of `sipush`.
    line: u32,
    pushed: u32,
}

pub(super) fn class(coder: &mut impl Coder) -> Option<()> {
    let (constants, unnamed, texts, instructions, code_length, first_attribute, line, pushed) = Default::default();
    let mut walk = Walk { coder, constants, unnamed, texts, instructions, code_length, first_attribute, line, pushed };
    walk.coder.fixed(&[0xca, 0xfe, 0xba, 0xbe])?;
    walk.coder.bytes(Members, 4)?;
    walk.pool()?;
    walk.plain(Members)?;
    walk.index(Members, Kind::Class)?;
    walk.index(Members, Kind::Class)?;
    walk.repeat(Members, |walk| walk.index(Members, Kind::Class))?;
    (0..2).try_for_each(|_fields_then_methods| walk.repeat(Members, Walk::member))?;
    walk.attributes(false)
}

impl<C: Coder> Walk<'_, C> {
    #[inline]
    fn plain(&mut self, stream: Stream) -> Option<u32> {
        self.coder.number::<2>(stream, Plain)
    }

    /// A count, and that many items.
    #[inline]
    fn repeat<T>(&mut self, stream: Stream, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<()> {
        (0..self.plain(stream)?).try_for_each(|_| item(self).map(drop))
    }

    fn pool(&mut self) -> Option<()> {
        let (count, mut index, mut highest) = (self.plain(Members)?, 1, 0);
        let mut is_unbroken = true;
        while index < count {
            let is_named = index <= highest;
            highest = index.max(highest);
            let tag = self.coder.byte(Tags)?;
            let (kind, skipped, parts): (_, _, &[_]) = match tag {
                1 => (Kind::Utf8, 0, &[]),
                3 | 4 => (Kind::Loadable, 4, &[]),
                5 | 6 => (Kind::Loadable, 8, &[]),
                7 | 19 | 20 => (Kind::Class, 0, &[Kind::Utf8]),
                8 | 16 => (Kind::Loadable, 0, &[Kind::Utf8]),
                9 => (Kind::Field, 0, &[Kind::Class, Kind::NameAndType]),
                10 | 11 => (Kind::Method, 0, &[Kind::Class, Kind::NameAndType]),
                12 => (Kind::NameAndType, 0, &[Kind::Utf8, Kind::Utf8]),
                15 => (Kind::Loadable, 1, &[Kind::Method]),
                17 | 18 => (Kind::Loadable, 2, &[Kind::NameAndType]),
                _ => return None,
            };
            if tag == 1 {
                self.texts.push(self.coder.text()?);
                // The texts that only members and attributes name follow those that other constants have named.
                self.unnamed[Kind::Utf8 as usize] += u32::from(is_named && is_unbroken);
                is_unbroken &= is_named;
            }
            self.coder.bytes(Other, skipped)?;
            for &part in parts {
                let ranking = &self.constants[part as usize];
                let model = Ranked { favourite: highest + 1, ranking, rank: ranking.len() };
                highest = highest.max(self.coder.number::<2>(PoolReferences, model)?);
            }
            self.constants[kind as usize].push(index);
            index += 1 + u32::from(skipped == 8);
        }
        self.first_attribute = self.unnamed[Kind::Utf8 as usize];
        Some(())
    }

    #[inline]
    fn index(&mut self, stream: Stream, kind: Kind) -> Option<u32> {
        self.index_of_size::<2>(stream, kind)
    }

    #[inline]
    fn index_of_size<const SIZE: usize>(&mut self, stream: Stream, kind: Kind) -> Option<u32> {
        let (ranking, unnamed) = (&self.constants[kind as usize], &mut self.unnamed[kind as usize]);
        let index = self.coder.number::<SIZE>(stream, Ranked { favourite: 0, ranking, rank: *unnamed })?;
        *unnamed = ranking.rank(index).map_or(0, |rank| rank + 1).max(*unnamed);
        Some(index)
    }

    fn member(&mut self) -> Option<()> {
        self.plain(Members)?;
        self.index(Names, Kind::Utf8)?;
        self.index(Names, Kind::Utf8)?;
        self.attributes(false)
    }

    fn attributes(&mut self, is_in_code: bool) -> Option<()> {
        self.repeat(Members, |walk| {
            // The same few names come again and again, so they are counted from the first.
            let (texts, first) = (&walk.constants[Kind::Utf8 as usize], walk.first_attribute);
            let name = walk.coder.number::<2>(Members, Ranked { favourite: 0, ranking: texts, rank: first })?;
            let rank = texts.rank(name)?;
            let unnamed = &mut walk.unnamed[Kind::Utf8 as usize];
            *unnamed = (rank + 1).max(*unnamed);
            let body: fn(&mut Walk<C>) -> Option<()> = match &walk.coder.done()[walk.texts[rank as usize].clone()] {
                b"Code" if !is_in_code => |walk| walk.code(),
                b"LineNumberTable" => |walk| walk.lines(),
                b"LocalVariableTable" | b"LocalVariableTypeTable" => |walk| walk.variables(),
                b"Signature" | b"SourceFile" => |walk| walk.index(Names, Kind::Utf8).map(drop),
                b"ConstantValue" => |walk| walk.index(Members, Kind::Loadable).map(drop),
                b"Exceptions" | b"NestMembers" | b"PermittedSubclasses" => |walk| walk.classes(),
                b"InnerClasses" => |walk| walk.inner_classes(),
                name => {
                    let stream = if name == b"StackMapTable" { Frames } else { Other };
                    let length = walk.coder.number::<4>(stream, Plain)?;
                    return walk.coder.bytes(stream, length as usize);
                }
            };
            let start = walk.coder.open_length()?;
            body(walk)?;
            walk.coder.close_length(start)
        })
    }

    fn classes(&mut self) -> Option<()> {
        self.repeat(Members, |walk| walk.index(Members, Kind::Class))
    }

    fn inner_classes(&mut self) -> Option<()> {
        self.repeat(Members, |walk| {
            walk.index(Other, Kind::Class)?;
            walk.index(Other, Kind::Class)?;
            walk.index(Other, Kind::Utf8)?;
            walk.plain(Other)
        })
    }

    fn code(&mut self) -> Option<()> {
        self.plain(Members)?;
        self.plain(Members)?;
        self.code_length = self.coder.number::<4>(Other, Plain).filter(|&length| length <= u16::MAX.into())?;
        self.instructions.clear();
        let (start, mut bci) = (self.coder.done().len(), 0);
        while bci < self.code_length {
            self.instructions.push(bci);
            self.instruction(bci)?;
            bci = (self.coder.done().len() - start) as u32;
        }
        self.repeat(Members, |walk| {
            let mut rank = 0;
            (0..3).try_for_each(|_start_end_handler| walk.position(Branches, &mut rank))?;
            walk.index(Branches, Kind::Class)
        })?;
        self.attributes(true)
    }

    fn instruction(&mut self, bci: u32) -> Option<()> {
        let opcode = self.coder.byte(Opcodes)?;
        let (kind, rest) = match opcode {
            op::LDC => return self.index_of_size::<1>(Constants, Kind::Loadable).map(drop),
            op::LDC_W | op::LDC2_W => (Kind::Loadable, 0),
            op::INVOKEDYNAMIC => (Kind::Loadable, 2),
            op::GETSTATIC..=op::PUTFIELD => (Kind::Field, 0),
            op::INVOKEVIRTUAL..=op::INVOKESTATIC => (Kind::Method, 0),
            op::INVOKEINTERFACE => (Kind::Method, 2),
            op::NEW | op::ANEWARRAY | op::CHECKCAST | op::INSTANCEOF => (Kind::Class, 0),
            op::MULTIANEWARRAY => (Kind::Class, 1),
            op::IFEQ..=op::JSR | op::IFNULL | op::IFNONNULL => return self.plain(Branches).map(drop),
            op::TABLESWITCH | op::LOOKUPSWITCH => return self.switch(opcode, bci),
            op::SIPUSH => {
                self.pushed = self.coder.number::<2>(Operands, Near(self.pushed))?;
                return Some(());
            }
            op::WIDE => {
                let count = if self.coder.byte(Opcodes)? == op::IINC { 4 } else { 2 };
                return self.coder.bytes(Operands, count);
            }
            _ => return (1..op::length(opcode)?).try_for_each(|_| self.coder.byte(Operands).map(drop)),
        };
        self.index(Constants, kind)?;
        (0..rest).try_for_each(|_| self.coder.byte(Opcodes).map(drop))
    }

    fn switch(&mut self, opcode: u8, bci: u32) -> Option<()> {
        self.coder.fixed(&[0; 3][..!bci as usize % 4])?;
        let mut next =
            |previous: &mut u32| self.coder.number::<4>(Branches, Near(*previous)).inspect(|it| *previous = *it);
        let (mut key, mut offset) = (0, 0);
        next(&mut 0)?;
        if opcode == op::TABLESWITCH {
            let low = next(&mut key)?;
            (0..=next(&mut key)?.wrapping_sub(low)).try_for_each(|_| next(&mut offset).map(drop))
        } else {
            (0..next(&mut 0)?).try_for_each(|_| next(&mut key).and_then(|_| next(&mut offset)).map(drop))
        }
    }

    /// A place in the code, most likely soon after the instruction of that `rank`, which then becomes its own.
    #[inline]
    fn position(&mut self, stream: Stream, rank: &mut u32) -> Option<()> {
        let model = Ranked { favourite: self.code_length, ranking: &self.instructions, rank: *rank };
        *rank = self.instructions.rank(self.coder.number::<2>(stream, model)?).unwrap_or(*rank);
        Some(())
    }

    fn lines(&mut self) -> Option<()> {
        let mut rank = 0;
        self.repeat(Positions, |walk| {
            walk.position(Positions, &mut rank)?;
            walk.coder.number::<2>(Lines, Near(walk.line)).inspect(|&line| walk.line = line)
        })
    }

    fn variables(&mut self) -> Option<()> {
        let (mut rank, mut slot) = (0, 0);
        self.repeat(Variables, |walk| {
            walk.position(Variables, &mut rank)?;
            let start = walk.coder.done().last_chunk().copied().map(u16::from_be_bytes)?;
            walk.coder.number::<2>(Variables, Near(walk.code_length.wrapping_sub(start.into())))?;
            walk.index(Names, Kind::Utf8)?;
            walk.index(Names, Kind::Utf8)?;
            walk.coder.number::<2>(Variables, Near(slot)).inspect(|&it| slot = it)
        })
    }
}
