//! Spells out the answers of a VM in bytes that do not depend on the values of their ids.

use std::hash::{Hash, Hasher};

use classfile::streams::{put_number, take_number};
use compiler::ir::{Constant, Location, Order, Storage, Type};
use compiler::vm::{
    CallSite, Callee, ClassId, ClassInfo, ClassKind, Dispatch, FieldId, FieldInfo, Handler, LikelyTarget, Loadable,
    MethodId, MethodInfo, ObjectId, VectorClass,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) trait Id: Copy {
    /// Each kind of id is numbered apart.
    const KIND: usize;

    fn word(self) -> u32;
    fn from_word(word: u32) -> Self;
}

/// The ids that the answers have given, in their order.
#[derive(Default)]
pub(super) struct Ids {
    words: [Vec<u32>; 4],
    positions: FxHashMap<(u8, u32), u32>,
}

impl Ids {
    fn add<T: Id>(&mut self, id: T) -> u32 {
        *self.positions.entry((T::KIND as u8, id.word())).or_insert_with(|| {
            self.words[T::KIND].push(id.word());
            self.words[T::KIND].len() as u32 - 1
        })
    }

    /// `None` if no answer has given it.
    pub(super) fn write<T: Id>(&self, id: T, out: &mut Vec<u8>) -> Option<()> {
        self.positions.get(&(T::KIND as u8, id.word())).map(|&position| put_number(out, position))
    }

    pub(super) fn read<T: Id>(&self, bytes: &mut &[u8]) -> Option<T> {
        self.words[T::KIND].get(take_number(bytes)? as usize).copied().map(T::from_word)
    }
}

pub(super) struct Spelling<'a> {
    pub(super) bytes: &'a mut Vec<u8>,
    pub(super) ids: &'a mut Ids,
}

/// Takes the values that hold no id.
impl Hasher for Spelling<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Lengths and the variants of enums come here.
    fn write_usize(&mut self, number: usize) {
        put_number(self.bytes, number as u32);
    }

    fn write_isize(&mut self, number: isize) {
        self.write_usize(number.cast_unsigned());
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes are the result")
    }
}

pub(super) trait Answer {
    fn spell(self, out: &mut Spelling);
}

macro_rules! ids {
    ($($id:ident = $kind:literal),*) => {$(
        impl Id for $id {
            const KIND: usize = $kind;

            fn word(self) -> u32 {
                self.0
            }

            fn from_word(word: u32) -> Self {
                Self(word)
            }
        }

        impl Answer for $id {
            fn spell(self, out: &mut Spelling) {
                put_number(out.bytes, out.ids.add(self));
            }
        }
    )*};
}

ids!(ClassId = 0, MethodId = 1, FieldId = 2, ObjectId = 3);

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Answer for $type {
            fn spell(self, out: &mut Spelling) {
                self.hash(out);
            }
        }
    )*};
}

plain!(bool, u16, u32, i32, &[u8], Location, Order, Storage, Type);

/// The pattern names every field, so one that is added later cannot be forgotten.
macro_rules! structures {
    ($($type:ident $(<$lifetime:lifetime>)? { $($field:ident),* })*) => {$(
        impl Answer for $type $(<$lifetime>)? {
            fn spell(self, out: &mut Spelling) {
                let Self { $($field),* } = self;
                $($field.spell(out);)*
            }
        }
    )*};
}

structures! {
    Handler { start, end, target, catch_type }
    FieldInfo { id, holder, offset, storage, location, order, is_stable }
    CallSite { target, appendix }
    LikelyTarget { method, receiver, probability }
    VectorClass { lane, lanes, is_mask, payload_offset, payload_class }
    MethodInfo<'_> {
        holder, constants, name, descriptor, is_static, is_synchronized, code, max_locals, force_inline, dont_inline,
        caller_sensitive, hidden, forwards_calls, is_boot
    }
}

/// The same for the variants of enums.
macro_rules! enumerations {
    ($($type:ty { $($pattern:pat => [$($field:ident),*]),* $(,)? })*) => {$(
        impl Answer for $type {
            fn spell(self, out: &mut Spelling) {
                std::mem::discriminant(&self).hash(out);
                match self {
                    $($pattern => { $($field.spell(out);)* })*
                }
            }
        }
    )*};
}

enumerations! {
    ClassKind {
        Self::Instance | Self::Interface | Self::Primitive => [],
        Self::PrimitiveArray(storage) => [storage],
        Self::ReferenceArray(component) => [component],
    }
    Dispatch { Self::Virtual { index } => [index], Self::Interface { interface, index } => [interface, index] }
    Callee { Self::Direct(method) => [method], Self::Dispatched(method, how) => [method, how], Self::CallSite => [] }
    Loadable {
        Self::Constant(constant) => [constant],
        Self::Class(class) => [class],
        Self::Entry => [],
        Self::Unresolved(ty) => [ty],
    }
}

impl Answer for Constant {
    fn spell(self, out: &mut Spelling) {
        std::mem::discriminant(&self).hash(out);
        match self {
            Self::Object(object) => object.spell(out),
            Self::Class(class) | Self::ClassHash(class) => class.spell(out),
            Self::Method(method) => method.spell(out),
            Self::Int(_) | Self::Long(_) | Self::Float(_) | Self::Double(_) => self.hash(out),
            Self::Null | Self::Mask(..) | Self::Virtual(_) => self.hash(out),
        }
    }
}

impl Answer for ClassInfo<'_> {
    fn spell(self, out: &mut Spelling) {
        let Self {
            name,
            kind,
            superclass,
            is_final,
            is_initialized,
            instance_size,
            slow_allocation,
            check_offset,
            flags,
        } = self;
        // The end of a hidden class's name counts the classes before it, and means nothing to the compiler.
        let is_hidden = flags & abi::metadata::class::HIDDEN != 0;
        name[..name.iter().rposition(|&byte| is_hidden && byte == b'+').unwrap_or(name.len())].spell(out);
        kind.spell(out);
        superclass.spell(out);
        (is_final, is_initialized, instance_size, slow_allocation, check_offset, flags).hash(out);
    }
}

impl Answer for f32 {
    fn spell(self, out: &mut Spelling) {
        self.to_bits().spell(out);
    }
}

impl<T: Answer> Answer for Option<T> {
    fn spell(self, out: &mut Spelling) {
        self.is_some().spell(out);
        self.into_iter().for_each(|answer| answer.spell(out));
    }
}

impl<T: Answer> Answer for Vec<T> {
    fn spell(self, out: &mut Spelling) {
        self.len().hash(out);
        self.into_iter().for_each(|answer| answer.spell(out));
    }
}

impl Answer for SmallVec<[LikelyTarget; 2]> {
    fn spell(self, out: &mut Spelling) {
        self.len().hash(out);
        self.into_iter().for_each(|answer| answer.spell(out));
    }
}
