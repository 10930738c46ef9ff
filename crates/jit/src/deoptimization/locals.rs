//! Lets a debugger read and change the locals of a compiled frame, whose thread is the current one or is stopped.
//!
//! A change marks the frame. It is kept with the frame's note, and is made once the frame is interpreted.

use compiler::ir::Type;
use vm::frame::Frame;
use vm::interpreter::FrameContents;
use vm::{Env, Handle, Persistent, Value};

use super::{Deoptimizable, Noted};

pub(super) struct ChangedLocal {
    /// The position of its method among those of the frame, innermost first, and its slot.
    place: (usize, usize),
    /// The value, unless that is an object.
    bits: u64,
    object: Option<Persistent>,
}

impl ChangedLocal {
    fn bits(&self, env: &Env) -> u64 {
        self.object.as_ref().map_or(self.bits, |object| Handle::bits(object.get(env)).into())
    }

    pub(super) fn apply(&self, env: &Env, contents: &mut [FrameContents]) {
        contents[self.place.0].locals[self.place.1] = self.bits(env);
    }
}

impl Deoptimizable {
    /// A local of the method that so many others are inlined in. Any primitive is given as the bits of a `long`. `None`
    /// if the code has not kept it, or has virtual objects there.
    pub fn local<'s>(&self, env: &Env<'s>, frame: Frame, inlined: usize, slot: usize) -> Option<Value<'s>> {
        let stopped = self.at(frame).filter(|stopped| stopped.objects().next().is_none())?;
        let value = (*stopped.frames().nth(inlined)?.1.locals.get(slot)?)?;
        let (ty, mut bits) = stopped.typed_bits(value, &|_| 0);
        if let Some(index) = frame.note().checked_sub(1) {
            let all = self.noted.lock().unwrap();
            let mut changes = all[index as usize].iter().flat_map(|noted| &noted.locals);
            bits = changes.rfind(|it| it.place == (inlined, slot)).map_or(bits, |it| it.bits(env));
        }
        Some(if ty == Type::Ref { env.nullable(bits as u32).into() } else { Value::Long(bits as i64) })
    }

    /// [`Self::local`] has that local, and `value` is a reference if it is.
    pub fn set_local(&self, frame: Frame, inlined: usize, slot: usize, value: Value) {
        let object = if let Value::Object(object) = value { object.map(Persistent::new) } else { None };
        let change = ChangedLocal { place: (inlined, slot), bits: value.bits(), object };
        match frame.note().checked_sub(1) {
            Some(index) => self.noted.lock().unwrap()[index as usize].get_or_insert_default().locals.push(change),
            None => {
                let stopped = self.at(frame).expect("the frame has that local");
                self.note(stopped, Noted { objects: Vec::new(), locals: vec![change] });
            }
        }
    }
}
