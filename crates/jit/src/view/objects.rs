//! Names objects for the compiler, and reads them while the program may be running.
#![expect(unsafe_code, reason = "reads fields and elements by their offsets")]

use std::cell::RefCell;

use compiler::ir::Constant;
use compiler::vm::ObjectId;
use heap::ObjRef;
use rustc_hash::FxHashMap;
use vm::{Env, Handle, Kind};

/// Marks the id of an object that can move. The rest of such an id is an index among the handles.
const MOVABLE: u32 = 1 << 31;

#[derive(Clone, Copy)]
pub enum Objects<'a> {
    /// No collection can happen, so an object's id is its reference.
    Frozen,
    /// The thread is in native state, except for each look at an object.
    Moving { env: &'a Env<'a>, handles: &'a RefCell<Handles<'a>> },
}

/// The movable objects that have ids.
#[derive(Default)]
pub struct Handles<'s> {
    all: Vec<Handle<'s>>,
    /// By where each was after so many stops of the world.
    indices: FxHashMap<u32, usize>,
    stops: u64,
}

impl<'s> Handles<'s> {
    fn index(&mut self, env: &Env<'s>, object: ObjRef) -> usize {
        let stops = vm::thread::stops();
        if std::mem::replace(&mut self.stops, stops) != stops {
            self.indices = self.all.iter().map(|handle| handle.get().bits()).zip(0..).collect();
        }
        *self.indices.entry(object.bits()).or_insert_with(|| {
            self.all.push(env.handle(object));
            self.all.len() - 1
        })
    }
}

impl Objects<'_> {
    /// Runs `body` while no object can move. No `ObjRef` may outlive it.
    pub fn inspect<T>(&self, body: impl FnOnce() -> T) -> T {
        let Self::Moving { env, .. } = self else { return body() };
        env.thread().leave_native();
        let result = body();
        env.thread().enter_native();
        result
    }

    pub fn id(&self, object: ObjRef) -> ObjectId {
        match self {
            Self::Moving { env, handles } if !heap::is_immortal(object.bits()) => {
                ObjectId(MOVABLE | handles.borrow_mut().index(env, object) as u32)
            }
            _ => ObjectId(object.bits()),
        }
    }

    /// The thread must not be in native state.
    pub fn get(&self, id: ObjectId) -> ObjRef {
        match self {
            Self::Moving { handles, .. } if id.0 & MOVABLE != 0 => {
                handles.borrow().all[(id.0 & !MOVABLE) as usize].get()
            }
            _ => ObjRef::from_bits(id.0).expect("an id is never zero"),
        }
    }

    /// The value of a slot. The thread must not be in native state.
    ///
    /// # Safety
    /// `object` has a field or element of this kind at `offset`.
    pub unsafe fn constant(&self, object: ObjRef, offset: usize, kind: Kind) -> Constant {
        // SAFETY: by the contract.
        match unsafe { read(object, offset, kind) } {
            Slot::Primitive(value) => value,
            Slot::Reference(object) => object.map_or(Constant::Null, |it| Constant::Object(self.id(it))),
        }
    }

    pub(super) fn is_immortal(&self, id: ObjectId) -> bool {
        heap::is_immortal(id.0)
    }
}

/// What a slot holds.
pub(super) enum Slot {
    Primitive(Constant),
    Reference(Option<ObjRef>),
}

/// # Safety
/// `object` has a field or element of this kind at `offset`.
pub(super) unsafe fn read(object: ObjRef, offset: usize, kind: Kind) -> Slot {
    let address = object.address().wrapping_add(offset);
    // SAFETY: by the contract. Other threads may write the slot, and an aligned read sees one value or the other.
    Slot::Primitive(unsafe {
        match kind {
            Kind::Boolean => Constant::Int(address.read_volatile().into()),
            Kind::Byte => Constant::Int(address.cast::<i8>().read_volatile().into()),
            Kind::Char => Constant::Int(address.cast::<u16>().read_volatile().into()),
            Kind::Short => Constant::Int(address.cast::<i16>().read_volatile().into()),
            Kind::Int => Constant::Int(address.cast::<i32>().read_volatile()),
            Kind::Long => Constant::Long(address.cast::<i64>().read_volatile()),
            Kind::Float => Constant::Float(address.cast::<u32>().read_volatile()),
            Kind::Double => Constant::Double(address.cast::<u64>().read_volatile()),
            Kind::Reference => return Slot::Reference(heap::ReferenceSlot::at(address).load(heap::Load::Weak)),
            Kind::Void => unreachable!("no slot is void"),
        }
    })
}
