//! Checks the heap accesses that native methods make for an initializer.
//!
//! It assumes that each native here touches only the arguments that its line names, and that `Unsafe` reaches one field
//! at a time. A native that neither this nor the audit lists is refused.

use heap::ObjRef;
use vm::{Class, Env, Link, Method};

use super::Reason;
use super::access::{Memory, Verdict};

/// A call that is about to happen, with its arguments in the thread.
pub(super) struct NativeCall<'a> {
    pub(super) env: &'a Env<'a>,
    pub(super) memory: &'a mut Memory,
    pub(super) actor: Link<Class>,
    pub(super) method: Link<Method>,
}

impl NativeCall<'_> {
    pub(super) fn check(&mut self) -> Verdict {
        let (class, name) = (self.method.holder.name.bytes(), self.method.name.bytes());
        let is_unsafe = class == b"jdk/internal/misc/Unsafe";
        let begins = |start: &str| name.starts_with(start.as_bytes());
        match (class, name) {
            (b"java/lang/System", b"arraycopy") if self.env.thread().argument(4) as i32 == 0 => Ok(()),
            (b"java/lang/System", b"arraycopy") => self.read(0).and(self.write(2)),
            (b"java/lang/Object", b"clone") => self.read(0),
            (b"java/lang/Object", b"notify" | b"notifyAll") => self.write(0),
            // Whether the trace is kept shows when the initializer ends.
            (b"java/lang/Throwable", b"fillInStackTrace") => self.write(0),
            (b"java/lang/ref/Reference", b"clear0" | b"refersTo0") => self.write(0),
            (b"java/lang/ref/Reference", b"get0") => self.memory.get(
                self.env,
                self.actor,
                self.object(0),
                vm::bindings::reference::REFERENT.member().field(),
            ),
            (b"java/lang/reflect/Array", b"newArray") => Ok(()),
            (b"java/lang/reflect/Array", _) if begins("get") => self.read(0),
            (b"java/lang/reflect/Array", _) if begins("set") => self.write(0),
            (_, b"invoke0" | b"newInstance0") if class.starts_with(b"jdk/internal/reflect/") => {
                self.read(usize::from(self.method.argument_count) - 1)
            }
            (_, b"copyMemory0" | b"copySwapMemory0") if is_unsafe => self.at(1, false).and(self.at(3, true)),
            (_, b"getLoadAverage0") => Err(Reason::Calls(self.method)),
            _ if is_unsafe && begins("get") => self.at(1, false),
            _ if is_unsafe && (begins("put") || begins("compareAnd") || begins("setMemory")) => self.at(1, true),
            _ => Err(Reason::Calls(self.method)),
        }
    }

    /// The elements of the array that the call allocates.
    pub(super) fn allocation(&self) -> u64 {
        let is_new_array = self.method.name == "newArray" && self.method.holder.name == "java/lang/reflect/Array";
        if is_new_array { u64::try_from(self.env.thread().argument(1) as i32).unwrap_or(0) } else { 0 }
    }

    fn object(&self, argument: usize) -> Option<ObjRef> {
        ObjRef::from_bits(self.env.thread().argument(argument) as u32)
    }

    /// The method to blame for an array is the one that passed it.
    fn caller(&self) -> Link<Method> {
        self.env.thread().activations().nth(1).map_or(self.method, |caller| caller.method)
    }

    /// Reading all of an argument.
    fn read(&mut self, argument: usize) -> Verdict {
        let Some(object) = self.object(argument) else { return Ok(()) };
        self.memory.read_all(self.env, self.actor, object, self.method).map_err(|reason| match reason {
            Reason::SharesArray(_) => Reason::SharesArray(self.caller()),
            other => other,
        })
    }

    /// Writing anywhere in an argument.
    fn write(&mut self, argument: usize) -> Verdict {
        match self.object(argument).filter(|&object| !self.memory.is_own(self.actor, object)) {
            Some(object) if Class::of(object).is_array() => Err(Reason::SharesArray(self.caller())),
            Some(_) => Err(Reason::Calls(self.method)),
            None => Ok(()),
        }
    }

    /// An access through `Unsafe`, whose base is `argument` and whose offset follows. No base means raw memory.
    fn at(&mut self, argument: usize, writes: bool) -> Verdict {
        let base = self.object(argument).ok_or(Reason::Calls(self.method))?;
        if [&self.actor.static_references, &self.actor.static_primitives].iter().any(|root| root.get() == Some(base)) {
            return Ok(());
        }
        let offset = self.env.thread().argument(argument + 1);
        match Class::of(base).instance_fields().find(|field| u64::from(field.offset) == offset) {
            Some(field) if writes => self.memory.put(self.actor, Some(base), field),
            Some(field) => self.memory.get(self.env, self.actor, Some(base), field),
            None if writes => self.write(argument),
            None => self.read(argument),
        }
    }
}
