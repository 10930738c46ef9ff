//! Expands a `StackMapTable` attribute into whole frames (JVMS 4.7.4).

use super::frame::Frame;
use super::types::Type;
use super::{Error, Hierarchy, Outcome, Verifier, require};
use crate::reader::Reader;
use crate::{Bci, opcode};

/// The declared frames, by ascending index.
pub(super) struct StackMap<'a>(Vec<(Bci, Frame<'a>)>);

impl<'a> StackMap<'a> {
    pub(super) fn at(&self, bci: Bci) -> Option<&Frame<'a>> {
        self.0.binary_search_by_key(&bci, |(at, _)| *at).ok().map(|index| &self.0[index].1)
    }
}

fn malformed<E>(fault: &str) -> Error<E> {
    Error::Format(format!("StackMapTable format error: {fault}"))
}

impl<'a, H: Hierarchy> Verifier<'a, H> {
    /// The current frame must be the method's first.
    pub(super) fn read_stack_map(&self) -> Outcome<StackMap<'a>, H> {
        let mut frames: Vec<(Bci, Frame)> = Vec::new();
        if self.method.stack_map_table.is_empty() {
            return Ok(StackMap(frames));
        }
        let reader = &mut Reader::new(self.method.stack_map_table);
        for _ in 0..reader.u16()? {
            let (earliest, previous) = frames.last().map_or((0, &self.frame), |(bci, frame)| (bci.index() + 1, frame));
            let (delta, frame) = self.read_frame(reader, previous.locals.clone())?;
            if frame.locals.len() > self.method.max_locals.into() || frame.stack.len() > self.method.max_stack.into() {
                return Err(malformed("bad type array size"));
            }
            let index = earliest + usize::from(delta);
            require!(
                index < self.method.bytes.len() && self.starts_instruction(index),
                "StackMapTable error: bad offset"
            );
            frames.push((Bci(index as u16), frame));
        }
        if reader.rest().is_empty() { Ok(StackMap(frames)) } else { Err(malformed("wrong attribute size")) }
    }

    /// Returns the frame with its distance from the previous one, whose locals are given.
    fn read_frame(&self, reader: &mut Reader, mut locals: Vec<Type<'a>>) -> Outcome<(u16, Frame<'a>), H> {
        const SAME: u8 = 251;
        let tag = reader.u8()?;
        let delta = match tag {
            0..128 => u16::from(tag % 64),
            128..247 => return Err(malformed("reserved frame type")),
            247.. => reader.u16()?,
        };
        let mut stack = Vec::new();
        match tag {
            0..64 | SAME => {}
            64..=247 => self.read_types(reader, 1, &mut stack)?,
            248..SAME => {
                for _ in tag..SAME {
                    if locals.pop().ok_or_else(|| malformed("bad type array size"))? == Type::UpperHalf {
                        locals.pop();
                    }
                }
            }
            252..255 => self.read_types(reader, (tag - SAME).into(), &mut locals)?,
            255 => {
                locals.clear();
                for types in [&mut locals, &mut stack] {
                    let count = reader.u16()?;
                    self.read_types(reader, count, types)?;
                }
            }
        }
        Ok((delta, Frame::new(locals, stack)))
    }

    fn read_types(&self, reader: &mut Reader, count: u16, types: &mut Vec<Type<'a>>) -> Outcome<(), H> {
        for _ in 0..count {
            let declared = match reader.u8()? {
                0 => Type::Top,
                1 => Type::Int,
                2 => Type::Float,
                3 => Type::Double,
                4 => Type::Long,
                5 => Type::Null,
                6 => Type::UninitializedThis,
                7 => self.class_at(reader.u16()?).map_err(|_| malformed("bad class index"))?,
                8 => {
                    let origin = Bci(reader.u16()?);
                    if !self.starts_instruction(origin.index())
                        || self.method.bytes.get(origin.index()) != Some(&opcode::NEW)
                    {
                        return Err(malformed("bad offset for Uninitialized"));
                    }
                    Type::Uninitialized(origin)
                }
                _ => return Err(malformed("bad verification type")),
            };
            types.extend(declared.slots());
        }
        Ok(())
    }
}
