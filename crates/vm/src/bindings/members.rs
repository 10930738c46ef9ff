//! The types of the declared constants.
#![expect(unsafe_code, reason = "heap access")]

use std::fmt;
use std::marker::PhantomData;

use heap::ObjRef;

use super::classes::{self, CLASSES};
use super::slots::FIRST_SLOTS;
use super::{ClassDeclaration, MemberDeclaration};
use crate::meta::Block;
use crate::{Class, Env, Handle, JavaType, Link, Symbol, world};

/// A declared class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JavaClass(u16);

impl JavaClass {
    pub(super) const fn new(number: u16) -> Self {
        Self(number)
    }

    pub(super) fn all() -> impl Iterator<Item = Self> {
        (0..CLASSES.len() as u16).map(Self)
    }

    pub(super) fn named(name: Symbol) -> Option<Self> {
        Self::all().find(|class| name == class.name())
    }

    pub(super) const fn declaration(self) -> &'static ClassDeclaration {
        &CLASSES[self.0 as usize]
    }

    pub(super) const fn slot(self) -> u16 {
        FIRST_SLOTS[self.0 as usize]
    }

    pub(super) const fn member(self, number: u16) -> Member {
        Member { class: self, slot: self.slot() + 1 + number }
    }

    pub(super) fn members(self) -> impl Iterator<Item = Member> {
        (0..self.declaration().members.len() as u16).map(move |number| self.member(number))
    }

    /// The internal name.
    pub const fn name(self) -> &'static str {
        self.declaration().name
    }

    /// The class, if it has been defined.
    #[inline]
    pub fn loaded(self) -> Option<Link<Class>> {
        world().bindings.class(self)
    }

    #[inline]
    pub fn is(self, class: Link<Class>) -> bool {
        self.loaded() == Some(class)
    }

    /// Whether `class` is this one or a subtype.
    pub fn is_supertype_of(self, class: Link<Class>) -> bool {
        self.loaded().is_some_and(|this| class.is_subtype_of(this))
    }
}

/// A declared member, whatever its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Member {
    class: JavaClass,
    pub(super) slot: u16,
}

impl Member {
    pub(super) fn declaration(self) -> &'static MemberDeclaration {
        &self.class.declaration().members[usize::from(self.slot - self.class.slot() - 1)]
    }

    #[cold]
    fn unbound(self) -> ! {
        panic!("{self} is not bound: its class is not loaded, or is not the one that was checked")
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class.name(), self.declaration().name)
    }
}

/// The type of a field that holds a reference.
pub type Object = Option<Handle>;

/// An instance field.
#[derive(Clone, Copy)]
pub struct JavaField<T>(Member, PhantomData<fn() -> T>);

impl<T: JavaType> JavaField<T> {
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

    /// Whether this is `field`.
    pub fn is(self, field: Link<crate::Field>) -> bool {
        self.0.class.is(field.holder) && !field.is_static() && field.offset == self.offset()
    }

    #[inline]
    fn address(self, object: ObjRef) -> *mut u8 {
        debug_assert!(self.0.class.is_supertype_of(Class::of(object)), "{} has no {}", Class::of(object), self.0);
        object.address().wrapping_add(self.offset() as usize)
    }

    #[inline]
    pub fn get(self, env: &Env, object: Handle) -> T {
        // SAFETY: the object has this field, which was bound by its descriptor.
        unsafe { T::read(env, self.address(object.get())) }
    }

    #[inline]
    pub fn set(self, object: Handle, value: impl Into<T>) {
        // SAFETY: as in `get`.
        unsafe { value.into().write(self.address(object.get())) }
    }

    /// The bits of a field of 32 bits, for code that runs without an [`Env`] and reaches no safepoint.
    #[inline]
    pub fn bits(self, object: ObjRef) -> u32 {
        assert_eq!(T::KIND.size(), 4);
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
