//! Reads and writes declared fields.
#![expect(unsafe_code, reason = "heap access")]

use std::marker::PhantomData;
use std::sync::atomic::{Ordering, fence};

use heap::ObjRef;

use super::{Member, classes};
use crate::meta::{Block, note};
use crate::{Class, Env, Handle, JavaType, Link, world};

/// The type of a field that holds a reference.
#[derive(Clone, Copy)]
pub enum Object {}

/// The type of a declared field: a primitive, or [`Object`].
pub trait FieldType: Copy {
    /// What Rust reads from the field in the scope `'s`.
    type Value<'s>: JavaType<'s>;
}

impl<T: for<'s> JavaType<'s>> FieldType for T {
    type Value<'s> = T;
}

impl FieldType for Object {
    type Value<'s> = Option<Handle<'s>>;
}

/// An instance field.
#[derive(Clone, Copy)]
pub struct JavaField<T>(Member, PhantomData<fn() -> T>);

impl<T: FieldType> JavaField<T> {
    pub(super) const fn new(member: Member) -> Self {
        Self(member, PhantomData)
    }

    /// The field's offset in an instance. Its class is loaded.
    #[inline]
    pub fn offset(self) -> u32 {
        match world().bindings.offset(self.0) {
            0 => self.0.unbound(),
            offset => offset,
        }
    }

    pub const fn member(self) -> Member {
        self.0
    }

    #[inline]
    fn address(self, object: ObjRef) -> *mut u8 {
        debug_assert!(self.0.class.is_supertype_of(Class::of(object)), "{} has no {}", Class::of(object), self.0);
        object.address().wrapping_add(self.offset() as usize)
    }

    #[inline(always)]
    pub fn get<'s>(self, env: &Env<'s>, object: Handle) -> T::Value<'s> {
        // SAFETY: the object has this field, which was bound by its descriptor.
        unsafe { JavaType::read(env, self.address(object.get())) }
    }

    #[inline]
    pub fn set<'s>(self, object: Handle, value: impl Into<T::Value<'s>>) {
        // SAFETY: as in `get`.
        unsafe { value.into().write(self.address(object.get())) }
    }

    /// The bits of a field of 32 bits, for code that runs without an [`Env`] and reaches no safepoint.
    #[inline]
    pub fn bits(self, object: ObjRef) -> u32 {
        assert_eq!(<T::Value<'_>>::KIND.size(), 4);
        // SAFETY: as in `get`.
        unsafe { self.address(object).cast::<u32>().read_volatile() }
    }
}

impl JavaField<Object> {
    /// The object in the field, for code that reaches no safepoint. It does not keep a referent alive.
    #[inline]
    pub fn peek(self, object: ObjRef) -> Option<ObjRef> {
        // SAFETY: as in `get`.
        unsafe { heap::ReferenceSlot::at(self.address(object)) }.load(heap::Load::Peek)
    }
}

/// A static field. Its class is loaded when it is used, and using it initializes nothing.
#[derive(Clone, Copy)]
pub struct StaticField<T>(Member, PhantomData<fn() -> T>);

impl<T: FieldType> StaticField<T> {
    pub(super) const fn new(member: Member) -> Self {
        Self(member, PhantomData)
    }

    pub const fn member(self) -> Member {
        self.0
    }

    fn address(self) -> *mut u8 {
        let field = world().bindings.static_field(self.0).unwrap_or_else(|| self.0.unbound());
        Env::field_address(None, note(field))
    }

    pub fn get<'s>(self, env: &Env<'s>) -> T::Value<'s> {
        // SAFETY: the address is that of the field, which was bound by its descriptor.
        unsafe { JavaType::read(env, self.address()) }
    }

    /// Writes the field, final or not, as if it were volatile.
    pub fn set<'s>(self, _: &Env, value: impl Into<T::Value<'s>>) {
        // SAFETY: as in `get`.
        unsafe { value.into().write(self.address()) };
        fence(Ordering::SeqCst);
    }
}

/// An injected `int` field that links an object to metadata.
pub struct LinkField<T>(JavaField<i32>, PhantomData<fn() -> T>);

impl<T: 'static> LinkField<T> {
    pub(super) const fn new(member: Member) -> Self {
        Self(JavaField::new(member), PhantomData)
    }

    #[inline]
    pub fn offset(self) -> u32 {
        self.0.offset()
    }

    #[inline]
    pub fn get(self, object: ObjRef) -> Option<Link<T>> {
        // SAFETY: Java cannot see the field, and `set` stores only such links.
        unsafe { Link::from_offset(self.0.bits(object)) }
    }

    pub fn set(self, object: Handle, link: Link<T>) {
        self.0.set(object, link.offset() as i32);
    }
}

/// The offset of the [`LinkField`] in `object` and what it links to, if it has one.
pub fn metadata_link(object: ObjRef) -> Option<(u32, Block)> {
    let root = Class::of(object).display[1]?;
    macro_rules! first {
        ($($class:ident::$field:ident),*) => {
            $(if classes::$class::CLASS.is(root) {
                return Some((classes::$class::$field.offset(), Block::of(classes::$class::$field.get(object)?)));
            })*
        };
    }
    first!(class::METADATA, class_loader::METADATA, module::METADATA, resolved_method_name::TARGET);
    None
}
