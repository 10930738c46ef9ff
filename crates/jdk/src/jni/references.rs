//! Local, global and weak references.

use std::ptr::with_exposed_provenance_mut;

use vm::{Class, Env, Global, Handle, Kind, Link, Persistent, Result, Value};

use super::{CType, FAILED, Interface, OK, Word, enter, enter_nullable};
use crate::foreign::crossing::{Excursion, call_back};
use crate::sys::Pointer;

/// A `jobject`: null, a [`Handle`], or the address of a boxed [`Persistent`] with a tag in its lowest bits.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Reference(pub(super) usize);

const LOCAL: usize = 0;
const GLOBAL: usize = 1;
const WEAK: usize = 2;
const TAG: usize = 3;

impl Reference {
    pub(super) fn local(object: Option<Handle>) -> Self {
        // SAFETY: a handle is a non-null pointer.
        Self(unsafe { std::mem::transmute::<Option<Handle>, usize>(object) })
    }

    fn as_local(self) -> Option<Handle<'static>> {
        // SAFETY: undoes `local`.
        (self.0 & TAG == LOCAL).then(|| unsafe { std::mem::transmute::<usize, Option<Handle>>(self.0) })?
    }

    fn as_root(self) -> Option<*mut Persistent> {
        (self.0 & TAG != LOCAL).then(|| with_exposed_provenance_mut(self.0 & !TAG))
    }

    pub(super) fn get<'s>(self, env: &Env<'s>) -> Option<Handle<'s>> {
        // SAFETY: `new_root` made the box, and C has not deleted it.
        self.as_root().map_or_else(|| self.as_local(), |root| unsafe { &*root }.get(env))
    }

    pub(super) fn require<'s>(self, env: &mut Env<'s>) -> Result<Handle<'s>> {
        self.get(env).ok_or_else(|| env.throw_null_pointer())
    }

    pub(super) fn class(self, env: &mut Env) -> Result<Link<Class>> {
        self.require(env).map(Handle::as_class)
    }
}

impl CType for Reference {
    const KIND: Kind = Kind::Reference;

    fn to_value<'s>(self, env: &Env<'s>) -> Value<'s> {
        self.get(env).into()
    }

    fn from_bits(env: &Env<'static>, excursion: &mut Excursion, bits: u64) -> Self {
        Self::local(heap::ObjRef::from_bits(bits as u32).map(|object| match excursion.spare_locals.pop() {
            Some(spare) => {
                spare.replace(object);
                spare
            }
            None => env.handle(object),
        }))
    }
}

pub(super) extern "C" fn new_local(_: Interface, object: Reference) -> Reference {
    enter_nullable(|env| Ok(object.get(env)))
}

pub(super) extern "C" fn delete_local(_: Interface, object: Reference) {
    let Some(handle) = object.as_local() else { return };
    call_back(|env, excursion| {
        // A handle cannot be null, so a spare one holds an object that lives anyway.
        let filler = env.scope(|env| Global::OutOfMemoryError.get(env).expect("the VM has started").get());
        if handle.get().bits() != filler.bits() {
            handle.replace(filler);
            let frames = &mut excursion.local_frames;
            let mark = (!frames.is_empty()).then(|| env.thread().handles().mark_of(handle)).flatten();
            let covered = frames.partition_point(|&(end, _)| mark.is_none_or(|mark| end <= mark));
            frames.get_mut(covered).map_or(&mut excursion.spare_locals, |(_, spare)| spare).push(handle);
        }
    });
}

fn new_root(object: Reference, tag: usize, make: fn(Handle) -> Persistent) -> Word {
    enter(|env| Ok(object.get(env).map_or(0, |object| Pointer::lend(make(object)) | tag as Word)))
}

pub(super) extern "C" fn new_global(_: Interface, object: Reference) -> Word {
    new_root(object, GLOBAL, Persistent::new)
}

pub(super) extern "C" fn new_weak(_: Interface, object: Reference) -> Word {
    new_root(object, WEAK, Persistent::weak)
}

pub(super) extern "C" fn delete_root(_: Interface, object: Reference) {
    // SAFETY: `new_root` made the box, and C forgets it.
    drop(object.as_root().map(|root| unsafe { Pointer::new(root.addr() as u64) }.take::<Persistent>()));
}

/// The specification numbers the kinds from 1, in the order of the tags.
pub(super) extern "C" fn kind_of(_: Interface, object: Reference) -> i32 {
    if object.0 == 0 { 0 } else { (object.0 & TAG) as i32 + 1 }
}

pub(super) extern "C" fn ensure_capacity(_: Interface, capacity: i32) -> i32 {
    // There is no limit, but `java` refuses to promise more than this.
    if (0..=1 << 16).contains(&capacity) { OK } else { FAILED }
}

pub(super) extern "C" fn push_frame(jni: Interface, capacity: i32) -> i32 {
    if ensure_capacity(jni, capacity) == OK {
        call_back(|env, excursion| {
            excursion.local_frames.push((env.thread().handles().mark(), std::mem::take(&mut excursion.spare_locals)));
        });
    }
    ensure_capacity(jni, capacity)
}

pub(super) extern "C" fn pop_frame(_: Interface, result: Reference) -> Reference {
    call_back(|env, excursion| {
        let result = env.scope(|env| Handle::bits(result.get(env)));
        if let Some((mark, spare)) = excursion.local_frames.pop() {
            excursion.spare_locals = spare;
            // SAFETY: only C has the references of the frame, and JNI forbids it to use them again.
            unsafe { env.thread().handles().release(mark) };
        }
        Reference::from_bits(env, excursion, result.into())
    })
}
