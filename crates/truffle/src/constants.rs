//! The fields and elements that an interpreter declares constant. Each is read once, since the program goes on running.
#![expect(unsafe_code, reason = "reads fields and elements by their offsets")]

use std::cell::RefCell;

use compiler::ir::{Constant, Storage};
use compiler::vm::ObjectId;
use jit::Objects;
use rustc_hash::FxHashMap;
use vm::bindings::reference;
use vm::{Class, Field, Kind, Link};

use crate::annotations;

/// For a field that is constant: how many dimensions of an array in it are too.
pub(crate) type ConstantFields = FxHashMap<Link<Field>, Option<usize>>;

pub(crate) struct Constants<'a> {
    objects: Objects<'a>,
    fields: &'a RefCell<ConstantFields>,
    stable_arrays: FxHashMap<ObjectId, usize>,
    /// By holder, which a static field lacks.
    values: FxHashMap<(Option<ObjectId>, Link<Field>), Option<Constant>>,
    elements: FxHashMap<(ObjectId, i32, Storage), Constant>,
}

fn constant_dimensions(field: Link<Field>) -> Option<usize> {
    let declared =
        annotations::of(field.holder, field.annotations).find_map(|annotation| match annotation.truffle_name()? {
            b"nodes/Node$Child" => Some(0),
            b"nodes/Node$Children" => Some(1),
            b"CompilerDirectives$CompilationFinal" => {
                let given = annotation.int("dimensions").and_then(|it| usize::try_from(it).ok());
                Some(given.unwrap_or(usize::MAX).min(classfile::descriptor::dimensions(&field.descriptor)))
            }
            _ => None,
        });
    // Compilers make these tables for enums and the switches on them, and never change them.
    let is_table =
        field.is_static() && field.is_final() && (field.name == "$VALUES" || field.name.starts_with(b"$SwitchMap$"));
    let declared = declared.or(is_table.then_some(1));
    // It is for Flight Recorder, and would make every control-flow exception read a volatile field.
    let is_tracing = field.name == "jfrTracing" && field.holder.loader.is_boot();
    let is_stable = field.flags.has(vm::meta::FieldFlags::STABLE);
    declared.or(((jit::is_trusted_final(field, true) && !is_stable) || is_tracing).then_some(0))
}

fn storage_of(kind: Kind) -> Storage {
    Storage::of_descriptor(kind.letter())
}

impl<'a> Constants<'a> {
    pub(crate) fn new(objects: Objects<'a>, fields: &'a RefCell<ConstantFields>) -> Self {
        let (stable_arrays, values, elements) = Default::default();
        Self { objects, fields, stable_arrays, values, elements }
    }

    fn stable(&mut self, value: Constant, dimensions: usize) -> Constant {
        if let (Constant::Object(array), 1..) = (value, dimensions) {
            self.stable_arrays.insert(array, dimensions);
        }
        value
    }

    pub(crate) fn field(&mut self, field: Link<Field>, receiver: Option<ObjectId>) -> Option<Constant> {
        let dimensions = (*self.fields.borrow_mut().entry(field).or_insert_with(|| constant_dimensions(field)))?;
        let objects = self.objects;
        let read = || {
            let holder = match receiver {
                Some(receiver) => {
                    Some(objects.get(receiver)).filter(|&it| Class::of(it).is_subtype_of(field.holder))?
                }
                None => field.statics().get().filter(|_| field.holder.is_initialized())?,
            };
            // SAFETY: the object is the holder's statics, or an instance of the holder.
            Some(unsafe { objects.constant(holder, field.offset as usize, field.kind) })
        };
        let value = (*self.values.entry((receiver, field)).or_insert_with(|| objects.inspect(read)))?;
        Some(self.stable(value, dimensions))
    }

    /// Only a `TruffleWeakReference` lets code keep its referent alive.
    pub(crate) fn referent(&mut self, reference: ObjectId) -> Option<Constant> {
        let objects = self.objects;
        let class = objects.inspect(|| Class::of(objects.get(reference)));
        class.ancestry().find(|it| it.name == "com/oracle/truffle/api/utilities/TruffleWeakReference")?;
        let field = reference::REFERENT.member().field();
        // SAFETY: the object is a reference.
        let read = || Some(unsafe { objects.constant(objects.get(reference), field.offset as usize, field.kind) });
        *self.values.entry((Some(reference), field)).or_insert_with(|| objects.inspect(read))
    }

    pub(crate) fn at(&mut self, object: ObjectId, offset: i32, storage: Storage) -> Option<Constant> {
        let objects = self.objects;
        let class = objects.inspect(|| Class::of(objects.get(object)));
        let Some(component) = class.component else {
            let mut fields = class.ancestry().flat_map(|class| class.fields.values());
            let field = fields.find(|field| field.offset as i32 == offset && !field.is_static())?;
            return self.field(field, Some(object)).filter(|_| storage_of(field.kind) == storage);
        };
        let (dimensions, element) = (*self.stable_arrays.get(&object)?, storage_of(component.kind));
        let distance = u32::try_from(offset).ok()?.checked_sub(abi::object::array_base(element.shift().into()))?;
        let size = u64::from(objects.inspect(|| objects.get(object).array_length())) << element.shift();
        let fits = u64::from(distance) + (1 << storage.shift()) <= size;
        // Bytecode interpreters read wide operands from arrays of bytes, at any offset.
        let is_whole =
            if element == Storage::Ref { storage == element && distance % 4 == 0 } else { storage != Storage::Ref };
        if !fits || !is_whole {
            return None;
        }
        let read = || match storage {
            // SAFETY: the offset is that of an element.
            Storage::Ref => unsafe { objects.constant(objects.get(object), offset as usize, Kind::Reference) },
            _ => {
                let mut bytes = [0; 8];
                let address = objects.get(object).address().wrapping_offset(offset as isize);
                // SAFETY: these bytes lie among the elements.
                unsafe { address.copy_to_nonoverlapping(bytes.as_mut_ptr(), 1 << storage.shift()) };
                primitive(storage, u64::from_le_bytes(bytes))
            }
        };
        let value = *self.elements.entry((object, offset, storage)).or_insert_with(|| objects.inspect(read));
        Some(self.stable(value, dimensions - 1))
    }
}

fn primitive(storage: Storage, bits: u64) -> Constant {
    match storage {
        Storage::I8 => Constant::Int((bits as i8).into()),
        Storage::I16 => Constant::Int((bits as i16).into()),
        Storage::F32 => Constant::Float(bits as u32),
        Storage::F64 => Constant::Double(bits),
        _ => Constant::integer(storage.ty(), bits as i64),
    }
}
