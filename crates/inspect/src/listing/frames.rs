//! Expands a `StackMapTable` into whole frames (JVMS 4.7.4).
//!
//! The verifier has a reader of its own, which works in slots and refuses what this one has to show.

use classfile::{Kind, Method, Reader, Result, descriptor};

use super::attributes::malformed;
use super::{Lister, source_type};

/// The tag of a frame with the same locals and a long distance. Those that chop or append locals lie around it.
const SAME_EXTENDED: u8 = 251;

impl Lister<'_> {
    /// Calls `found` with the index and the text of each frame.
    pub(super) fn frames(&self, method: &Method<'_>, table: &[u8], mut found: impl FnMut(usize, String)) -> Result<()> {
        let (data, mut locals, mut earliest) = (&mut Reader::new(table), self.first_locals(method), 0);
        for _ in 0..data.u16()? {
            let tag = data.u8()?;
            let distance = match tag {
                0..128 => u16::from(tag % 64),
                128..247 => return Err(malformed(format_args!("the frame type {tag} is reserved"))),
                247.. => data.u16()?,
            };
            let mut stack = Vec::new();
            let kind = match tag {
                0..64 | SAME_EXTENDED => "same",
                64..=247 => {
                    stack.push(self.frame_type(data)?);
                    "same locals"
                }
                248..SAME_EXTENDED => {
                    let kept = locals.len().checked_sub(usize::from(SAME_EXTENDED - tag));
                    locals.truncate(kept.ok_or_else(|| malformed("a frame chops more locals than there are"))?);
                    "chop"
                }
                252..255 => {
                    for _ in SAME_EXTENDED..tag {
                        locals.push(self.frame_type(data)?);
                    }
                    "append"
                }
                255 => {
                    (locals, stack) = (data.list(|it| self.frame_type(it))?, data.list(|it| self.frame_type(it))?);
                    "full"
                }
            };
            let index = earliest + usize::from(distance);
            found(index, format!("StackMap ({kind}): locals [{}], stack [{}]", locals.join(", "), stack.join(", ")));
            earliest = index + 1;
        }
        if data.rest().is_empty() { Ok(()) } else { Err(malformed("bytes are left over")) }
    }

    fn first_locals(&self, method: &Method<'_>) -> Vec<String> {
        let receiver = match method.name == b"<init>" && self.class.super_name.is_some() {
            true => "uninitialized this".to_owned(),
            false => self.pool.class(self.class.this_class),
        };
        let parameters = descriptor::parameters(method.descriptor).map(|it| match Kind::of(it) {
            Kind::Reference => source_type(it),
            primitive => primitive.on_stack().name().to_owned(),
        });
        (!method.is_static()).then_some(receiver).into_iter().chain(parameters).collect()
    }

    fn frame_type(&self, data: &mut Reader<'_>) -> Result<String> {
        const PLAIN: [&str; 7] = ["top", "int", "float", "double", "long", "null", "uninitialized this"];
        match data.u8()? {
            tag @ 0..7 => Ok(PLAIN[usize::from(tag)].to_owned()),
            7 => Ok(self.pool.class(data.u16()?)),
            8 => Ok(format!("uninitialized from {}", data.u16()?)),
            tag => Err(malformed(format_args!("{tag} is no tag of a type"))),
        }
    }
}
