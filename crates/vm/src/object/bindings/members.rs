//! Declared classes, and what all declared members have in common.

use std::fmt;

use super::classes::CLASSES;
use super::slots::FIRST_SLOTS;
use super::{ClassDeclaration, MemberDeclaration};
use crate::meta::note;
use crate::{Class, Field, Link, Symbol, world};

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

    pub fn initialized(self) -> Option<Link<Class>> {
        self.loaded().map(note).filter(|class| class.is_initialized())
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
pub struct Member {
    pub(super) class: JavaClass,
    pub(super) slot: u16,
}

impl Member {
    pub fn class(self) -> JavaClass {
        self.class
    }

    /// The field that this is. Its class is loaded.
    pub fn field(self) -> Link<Field> {
        self.class
            .loaded()
            .and_then(|class| class.field_named(self.declaration().name))
            .unwrap_or_else(|| self.unbound())
    }

    pub fn is(self, field: Link<Field>) -> bool {
        self.class.is(field.holder) && field.name == self.declaration().name
    }

    pub(super) fn declaration(self) -> &'static MemberDeclaration {
        &self.class.declaration().members[usize::from(self.slot - self.class.slot() - 1)]
    }

    #[cold]
    pub(super) fn unbound(self) -> ! {
        panic!("{self} is not bound: its class is not loaded, or is not the one that was checked")
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class.name(), self.declaration().name)
    }
}
