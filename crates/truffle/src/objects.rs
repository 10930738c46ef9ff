//! Allocates the virtual objects of a specialized frame. Also tells Truffle how objects are laid out.
#![expect(unsafe_code, reason = "stores fields by their offsets")]

use std::sync::Mutex;

use compiler::ir::{Constant, Description, Shape, Storage, Value, VirtualObject};
use jit::{Exit, Linked};
use smallvec::SmallVec;
use vm::frame::Frame;
use vm::{Class, Env, Handle, Kind, Link, Persistent, Result};

/// The objects that a stack walk has handed out for writing, by the address of their frame. That frame's signal is set,
/// so it leaves, and takes them, as soon as it runs again.
static HANDED_OUT: Mutex<Vec<(usize, Numbered)>> = Mutex::new(Vec::new());

type Numbered = Vec<(u32, Persistent)>;

pub(crate) struct Allocator<'a> {
    exit: Exit<'a>,
    frame: Frame,
    described: &'a [Description],
    allocated: SmallVec<[(u32, Handle); 16]>,
}

impl<'a> Allocator<'a> {
    /// Starts with what has been handed out of the frame.
    pub(crate) fn new(env: &Env, frame: Frame, exit: Exit<'a>) -> Self {
        let described = exit.frames().next().map_or(&[][..], |(_, values)| &values.objects);
        let handed_out = HANDED_OUT.lock().unwrap();
        let kept = handed_out.iter().filter(|entry| entry.0 == frame.sp).flat_map(|entry| &entry.1);
        Self {
            exit,
            frame,
            described,
            allocated: kept.filter_map(|(number, it)| Some((*number, it.get(env)?))).collect(),
        }
    }

    /// The same for a frame that is leaving.
    pub(crate) fn resume(env: &Env, frame: Frame, exit: Exit<'a>) -> Self {
        let this = Self::new(env, frame, exit);
        HANDED_OUT.lock().unwrap().retain(|entry| entry.0 != frame.sp);
        this
    }

    /// Allocates everything, and makes these the objects that the frame goes on with.
    pub(crate) fn hand_out(&mut self, env: &mut Env) -> Result<()> {
        self.allocate_all(env)?;
        let kept = self.allocated.iter().map(|&(number, object)| (number, Persistent::new(object))).collect();
        HANDED_OUT.lock().unwrap().push((self.frame.sp, kept));
        Ok(())
    }

    fn objects(&self) -> impl Iterator<Item = &'a VirtualObject> + use<'a> {
        let descriptions = &self.exit.layouts().descriptions;
        self.described.iter().map(move |&it| &descriptions[it])
    }

    fn description(&self, number: u32) -> &'a VirtualObject {
        self.objects().find(|object| object.number == number).expect("a state describes its virtual objects")
    }

    fn find(&self, number: u32) -> Option<Handle> {
        self.allocated.iter().find(|entry| entry.0 == number).map(|entry| entry.1)
    }

    pub(crate) fn allocate_all(&mut self, env: &mut Env) -> Result<()> {
        self.allocate(env, self.objects().map(|object| object.number).collect())
    }

    pub(crate) fn reference(&self, number: u32) -> u32 {
        self.find(number).expect("an allocated object").get().bits()
    }

    /// Whether a value of the frame is an object that the code has not allocated.
    pub(crate) fn is_virtual(&self, value: Value) -> bool {
        self.number_of(value).is_some_and(|number| self.description(number).shape != Shape::Allocated)
    }

    /// A reference of the frame. If it is virtual, this is a copy.
    pub(crate) fn object(&mut self, env: &mut Env, value: Value) -> Result<Option<Handle>> {
        self.allocate(env, Vec::from_iter(self.number_of(value)))?;
        Ok(env.nullable(self.bits(value) as u32))
    }

    fn number_of(&self, value: Value) -> Option<u32> {
        if let Some(&Constant::Virtual(number)) = self.exit.layouts().constants.get(&value) {
            Some(number)
        } else {
            None
        }
    }

    fn bits(&self, value: Value) -> u64 {
        self.exit.bits(value, &|number| self.reference(number))
    }

    /// Allocates these and what they refer to, and only then fills them, since they may form cycles.
    fn allocate(&mut self, env: &mut Env, mut work: Vec<u32>) -> Result<()> {
        let mut unfilled = Vec::new();
        while let Some(number) = work.pop() {
            if self.find(number).is_some() {
                continue;
            }
            let object = self.description(number);
            let first = object.values.first().and_then(|&value| self.number_of(value));
            // One pass may describe an object as having become what the next has made virtual.
            if let (Shape::Allocated, Some(other)) = (object.shape, first.filter(|&it| self.find(it).is_none())) {
                work.extend([number, other]);
                continue;
            }
            let (allocated, skipped) = match object.shape {
                Shape::Instance(class) => (env.allocate(class.link())?, 0),
                Shape::Array(class, length) => (env.new_array(class.link(), length as usize)?, 0),
                Shape::Box(class) => (value_of(env, class.link(), self.bits(object.values[0]))?, 1),
                Shape::Allocated | Shape::Borrowed(..) => {
                    (env.nullable(self.bits(object.values[0]) as u32).expect("an object"), 1)
                }
            };
            self.allocated.push((number, allocated));
            work.extend(object.values.iter().filter_map(|&value| self.number_of(value)));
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

/// Needs no room on the stack, unlike the class's own `valueOf`.
fn value_of(env: &mut Env, class: Link<Class>, bits: u64) -> Result<Handle> {
    let kind = class.field_named("value").expect("a box has a value").kind;
    let cached = |env: &mut Env, name, value: i64| {
        let cache = env.initialized_class(name)?;
        let boxes = env.static_field(cache, "cache").object().expect("the cached boxes");
        let index = usize::try_from(value.saturating_add(128)).ok().filter(|&index| index < boxes.length());
        Ok(index.and_then(|index| env.element(boxes, index)))
    };
    let cached = match kind {
        Kind::Boolean => env.static_field(class, if bits == 0 { "FALSE" } else { "TRUE" }).object(),
        Kind::Int => cached(env, "java/lang/Integer$IntegerCache", (bits as i32).into())?,
        Kind::Long => cached(env, "java/lang/Long$LongCache", bits as i64)?,
        _ => None,
    };
    let value = vm::Value::from_bits(env, kind, bits);
    cached.map_or_else(|| Ok(env.boxed(kind, value)?.expect("a box")), Ok)
}

pub(crate) fn field_offset(env: &mut Env, class: Link<Class>, name: Handle) -> Result<i64> {
    let name = env.string(name);
    class
        .field_named(&name)
        .map(|field| field.offset.into())
        .ok_or_else(|| env.throw("java/lang/NoSuchFieldError", name))
}

pub(crate) fn reference(env: &mut Env, object: Handle, offset: i64) -> Option<Handle> {
    let field =
        object.class().fields.iter().copied().find(|field| i64::from(field.offset) == offset && !field.is_static())?;
    env.field(Some(object), field).object()
}

pub(crate) fn instance_size(_: &mut Env, class: Link<Class>) -> i32 {
    class.shape.instance_size as i32
}

/// Those of the instance fields that the class itself declares.
pub(crate) fn field_offsets(env: &mut Env, class: Link<Class>, with_primitives: bool) -> Result<Handle> {
    let fields =
        class.fields.iter().filter(|field| !field.is_static() && (with_primitives || field.kind == Kind::Reference));
    env.new_primitive_array(&fields.map(|field| field.offset as i32).collect::<Vec<_>>())
}
