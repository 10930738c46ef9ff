//! Allocates the virtual objects of a compiled frame.
#![expect(unsafe_code, reason = "stores fields by their offsets")]

use compiler::ir::{Shape, Storage, Value};
use compiler::vm::VectorClass;
use smallvec::SmallVec;
use vm::bindings::{
    Object, StaticField, boolean_box, byte_cache, character_cache, integer_cache, long_cache, short_cache,
};
use vm::{Class, Env, Handle, Kind, Link, Result};

use super::StoppedFrame;
use crate::Linked;
use crate::view::vector_class;

pub struct Materializer<'s, 'a> {
    frame: StoppedFrame<'a>,
    /// By their numbers.
    pub(super) allocated: SmallVec<[(u32, Handle<'s>); 16]>,
}

impl<'s, 'a> Materializer<'s, 'a> {
    pub(super) fn new(frame: StoppedFrame<'a>) -> Self {
        Self { frame, allocated: SmallVec::new() }
    }

    fn find(&self, number: u32) -> Option<Handle<'s>> {
        self.allocated.iter().find(|entry| entry.0 == number).map(|entry| entry.1)
    }

    pub fn allocate_all(&mut self, env: &mut Env<'s>) -> Result<()> {
        self.allocate(env, self.frame.objects().map(|object| object.number).collect())
    }

    pub(super) fn reference(&self, number: u32) -> u32 {
        self.find(number).expect("an allocated object").get().bits()
    }

    /// A reference of the frame. If it is virtual, this is a copy.
    pub fn object(&mut self, env: &mut Env<'s>, value: Value) -> Result<Option<Handle<'s>>> {
        self.allocate(env, Vec::from_iter(self.frame.number_of(value)))?;
        Ok(env.nullable(self.bits(value) as u32))
    }

    pub(super) fn bits(&self, value: Value) -> u64 {
        self.frame.bits(value, &|number| self.reference(number))
    }

    /// Allocates these and what they refer to, and only then fills them, since they may form cycles.
    fn allocate(&mut self, env: &mut Env<'s>, mut work: Vec<u32>) -> Result<()> {
        let mut unfilled = Vec::new();
        while let Some(number) = work.pop() {
            if self.find(number).is_some() {
                continue;
            }
            let object = self.frame.object(number);
            let first = object.values.first().and_then(|&value| self.frame.number_of(value));
            // One pass may describe an object as having become what the next has made virtual.
            if let (Shape::Allocated | Shape::Mixed(_), Some(other)) =
                (object.shape, first.filter(|&it| self.find(it).is_none()))
            {
                work.extend([number, other]);
                continue;
            }
            let (allocated, skipped) = match object.shape {
                Shape::Instance(class) => (env.allocate(class.link())?, 0),
                Shape::Array(class, length) => (env.new_array(class.link(), length as usize)?, 0),
                Shape::Box(class) if let Some(layout) = vector_class(class.link()) => {
                    (box_vector(env, class.link(), layout, &self.frame.vector(object.values[0]))?, 1)
                }
                Shape::Box(class) => (value_of(env, class.link(), self.bits(object.values[0]))?, 1),
                Shape::Mixed(class) => match env.nullable(self.bits(object.values[0]) as u32) {
                    Some(real) => (real, object.values.len()),
                    None => (env.allocate(class.link())?, 1),
                },
                Shape::Allocated | Shape::Borrowed(..) => {
                    (env.nullable(self.bits(object.values[0]) as u32).expect("an object"), 1)
                }
            };
            self.allocated.push((number, allocated));
            work.extend(object.values.iter().filter_map(|&value| self.frame.number_of(value)));
            unfilled.extend(object.slots.iter().zip(&object.values).skip(skipped).map(|field| (allocated, field)));
        }
        for (object, (&(offset, storage), &value)) in unfilled {
            let (address, bits) = (object.get().address().wrapping_offset(offset as isize), self.bits(value));
            // SAFETY: the compiler has checked that the slot lies in the object. The low bytes come first.
            unsafe {
                match storage {
                    Storage::Ref => heap::ReferenceSlot::at(address).store(heap::ObjRef::from_bits(bits as u32)),
                    _ => address.copy_from_nonoverlapping(bits.to_le_bytes().as_ptr(), 1 << storage.shift()),
                }
            }
        }
        Ok(())
    }
}

fn box_vector<'s>(env: &mut Env<'s>, class: Link<Class>, layout: VectorClass, bytes: &[u8]) -> Result<Handle<'s>> {
    let (payload, object) = (env.new_array(layout.payload_class.link(), layout.lanes as usize)?, env.allocate(class)?);
    let booleans: Vec<u8> = bytes.iter().step_by(1 << layout.lane.shift()).map(|byte| byte & 1).collect();
    let (bytes, shift) = if layout.is_mask { (&booleans[..], 0) } else { (bytes, layout.lane.shift()) };
    // SAFETY: the array has an element for each lane, and the layout is that of the object's class.
    unsafe {
        let elements = payload.get().address().add(abi::object::array_base(shift.into()) as usize);
        elements.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        heap::ReferenceSlot::at(object.get().address().add(layout.payload_offset as usize)).store(Some(payload.get()));
    }
    Ok(object)
}

/// Needs no room on the stack, unlike the class's own `valueOf`.
fn value_of<'s>(env: &mut Env<'s>, class: Link<Class>, bits: u64) -> Result<Handle<'s>> {
    let kind = class.instance_fields().next().expect("a box has a value").kind;
    let cached = |env: &mut Env<'s>, cache: StaticField<Object>, index: i64| {
        cache.member().class().initialize(env)?;
        let boxes = cache.get(env).expect("the cached boxes");
        let index = usize::try_from(index).ok().filter(|&index| index < boxes.length());
        Ok(index.and_then(|index| env.element(boxes, index)))
    };
    let int = i64::from(bits as i32);
    let cached = match kind {
        Kind::Boolean => if bits == 0 { boolean_box::FALSE } else { boolean_box::TRUE }.get(env),
        Kind::Byte => cached(env, byte_cache::CACHE, int + 128)?,
        Kind::Short => cached(env, short_cache::CACHE, int + 128)?,
        Kind::Char => cached(env, character_cache::CACHE, int)?,
        Kind::Int => cached(env, integer_cache::CACHE, int + 128)?,
        Kind::Long => cached(env, long_cache::CACHE, (bits as i64).saturating_add(128))?,
        _ => None,
    };
    let value = vm::Value::from_bits(env, kind, bits);
    cached.map_or_else(|| Ok(env.boxed(kind, value)?.expect("a box")), Ok)
}
