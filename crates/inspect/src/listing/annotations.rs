//! Annotations, as Java source writes them (JVMS 4.7.16 to 4.7.22).

use classfile::{Constant, Reader, Result};

use super::Lister;
use super::attributes::malformed;
use super::constants::literal;

/// Hostile values nest deeper than a thread's stack reaches.
const MAX_NESTING: usize = 100;

impl Lister<'_> {
    pub(super) fn declaration_annotation(&mut self, _: u16, data: &mut Reader<'_>) -> Result<()> {
        self.line(self.annotation(data, 0)?);
        Ok(())
    }

    pub(super) fn parameter_annotations(&mut self, parameter: u16, data: &mut Reader<'_>) -> Result<()> {
        for _ in 0..data.u16()? {
            self.line(format_args!("{parameter}: {}", self.annotation(data, 0)?));
        }
        Ok(())
    }

    pub(super) fn type_annotation(&mut self, _: u16, data: &mut Reader<'_>) -> Result<()> {
        let mut place = type_target(data)?;
        for _ in 0..data.u8()? {
            place += &match (data.u8()?, data.u8()?) {
                (0, _) => ", element".to_owned(),
                (1, _) => ", nested type".to_owned(),
                (2, _) => ", wildcard bound".to_owned(),
                (3, argument) => format!(", type argument {argument}"),
                (kind, _) => return Err(malformed(format_args!("{kind} is no kind of step into a type"))),
            };
        }
        self.line(format_args!("{place}: {}", self.annotation(data, 0)?));
        Ok(())
    }

    fn annotation(&self, data: &mut Reader<'_>, nesting: usize) -> Result<String> {
        let name = self.pool.source_type(data.u16()?);
        let elements =
            data.list(|data| Ok(format!("{} = {}", self.pool.utf8(data.u16()?), self.element_value(data, nesting)?)))?;
        Ok(if elements.is_empty() { format!("@{name}") } else { format!("@{name}({})", elements.join(", ")) })
    }

    pub(super) fn element_value(&self, data: &mut Reader<'_>, nesting: usize) -> Result<String> {
        if nesting > MAX_NESTING {
            return Err(malformed(format_args!("values nest more than {MAX_NESTING} deep")));
        }
        Ok(match data.u8()? {
            b'@' => self.annotation(data, nesting + 1)?,
            b'[' => format!("{{{}}}", data.list(|data| self.element_value(data, nesting + 1))?.join(", ")),
            b'e' => format!("{}.{}", self.pool.source_type(data.u16()?), self.pool.utf8(data.u16()?)),
            b'c' => format!("{}.class", self.pool.source_type(data.u16()?)),
            tag @ (b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's') => {
                let index = data.u16()?;
                match (tag, self.pool.0.get(index)) {
                    (b'Z', Constant::Integer(value)) => (value != 0).to_string(),
                    (b'C', Constant::Integer(unit)) => literal('\'', std::iter::once(unit as u16)),
                    _ => self.pool.any(index),
                }
            }
            tag => return Err(malformed(format_args!("{tag:#04x} is no tag of a value"))),
        })
    }
}

/// Which type a type annotation is on (JVMS 4.7.20.1).
fn type_target(data: &mut Reader<'_>) -> Result<String> {
    Ok(match data.u8()? {
        0x00 | 0x01 => format!("type parameter {}", data.u8()?),
        0x10 => match data.u16()? {
            u16::MAX => "superclass".to_owned(),
            interface => format!("interface {interface}"),
        },
        0x11 | 0x12 => format!("type parameter {}, bound {}", data.u8()?, data.u8()?),
        0x13 => "field".to_owned(),
        0x14 => "result".to_owned(),
        0x15 => "receiver".to_owned(),
        0x16 => format!("parameter {}", data.u8()?),
        0x17 => format!("thrown type {}", data.u16()?),
        0x40 | 0x41 => {
            let ranges = data.list(|data| {
                let (start, length, slot) = (u32::from(data.u16()?), u32::from(data.u16()?), data.u16()?);
                Ok(format!("slot {slot}, live {start}..{}", start + length))
            })?;
            ranges.join(" and ")
        }
        0x42 => format!("caught type {}", data.u16()?),
        0x43 => format!("instanceof at {}", data.u16()?),
        0x44 => format!("new at {}", data.u16()?),
        0x45 | 0x46 => format!("method reference at {}", data.u16()?),
        0x47 => format!("cast at {}, type {}", data.u16()?, data.u8()?),
        0x48..=0x4b => format!("call at {}, type argument {}", data.u16()?, data.u8()?),
        target => return Err(malformed(format_args!("{target:#04x} is no target of a type annotation"))),
    })
}
