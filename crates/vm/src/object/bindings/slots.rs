//! What the declarations resolve to in one VM.
#![expect(unsafe_code, reason = "a slot's declaration says what its bits are")]

use std::sync::atomic::{AtomicU32, Ordering};

use super::classes::CLASSES;
use super::{JavaClass, Member, MemberKind};
use crate::meta::{Block, Links, LoaderKind, Visitor, offset_of};
use crate::{Class, Field, Link, Method, Symbol, world};

/// Where the slots of each class start, then their number. A class has one for itself and one for each member.
pub(super) const FIRST_SLOTS: [u16; CLASSES.len() + 1] = {
    let (mut first, mut class) = ([0; _], 0);
    while class < CLASSES.len() {
        first[class + 1] = first[class] + 1 + CLASSES[class].members.len() as u16;
        class += 1;
    }
    first
};

/// A slot holds the offset of an instance field, or else a link. It is zero until its class is defined.
#[repr(transparent)]
pub(crate) struct Slots([AtomicU32; FIRST_SLOTS[CLASSES.len()] as usize]);

impl Default for Slots {
    fn default() -> Self {
        Self([const { AtomicU32::new(0) }; _])
    }
}

impl Slots {
    fn slot(&self, number: u16) -> &AtomicU32 {
        &self.0[usize::from(number)]
    }

    #[inline]
    pub(super) fn offset(&self, field: Member) -> u32 {
        self.slot(field.slot).load(Ordering::Relaxed)
    }

    #[inline]
    pub(super) fn class(&self, class: JavaClass) -> Option<Link<Class>> {
        // SAFETY: `bind` stores a class in the first slot of each.
        unsafe { Link::from_offset(self.slot(class.slot()).load(Ordering::Acquire)) }
    }

    pub(super) fn static_field(&self, member: Member) -> Option<Link<Field>> {
        debug_assert_eq!(member.declaration().kind, MemberKind::StaticField);
        // SAFETY: `bind` stores a field for that kind.
        unsafe { Link::from_offset(self.slot(member.slot).load(Ordering::Acquire)) }
    }

    pub(super) fn method(&self, member: Member) -> Option<Link<Method>> {
        debug_assert!(member.declaration().descriptor.starts_with('('));
        // SAFETY: `bind` stores a method for each kind that has a method's descriptor.
        unsafe { Link::from_offset(self.slot(member.slot).load(Ordering::Acquire)) }
    }
}

impl Links for Slots {
    const WRITABLE: bool = true;

    fn visit(&self, visitor: &mut dyn Visitor) {
        for class in JavaClass::all() {
            let members = class.members().map(|member| {
                let target = match member.declaration().kind {
                    MemberKind::Field | MemberKind::Injected => None,
                    MemberKind::StaticField => self.static_field(member).map(Block::of),
                    _ => self.method(member).map(Block::of),
                };
                (member.slot, target)
            });
            for (slot, target) in members.chain([(class.slot(), self.class(class).map(Block::of))]) {
                target.inspect(|&target| visitor.link(offset_of(self.slot(slot)), target));
            }
        }
    }
}

/// Fills the slots of `class`, if it has any. Its loader is about to list it, so no other thread has it yet.
pub(crate) fn bind(class: Link<Class>) {
    let is_jdk = matches!(class.loader.kind, LoaderKind::Boot | LoaderKind::Platform);
    let Some(declared) = is_jdk.then(|| JavaClass::named(class.name)).flatten() else { return };
    let slots = &world().bindings;
    for member in declared.members() {
        let wanted = member.declaration();
        let is_wanted = |name: Symbol, descriptor: Symbol, is_static| {
            name == wanted.name && descriptor == wanted.descriptor && is_static == wanted.kind.is_static()
        };
        let field = || class.fields.iter().copied().find(|it| is_wanted(it.name, it.descriptor, it.is_static()));
        let method = || class.methods.iter().copied().find(|it| is_wanted(it.name, it.descriptor, it.is_static()));
        let bits = match wanted.kind {
            MemberKind::Field | MemberKind::Injected => field().map(|field| field.offset),
            MemberKind::StaticField => field().map(Link::offset),
            MemberKind::Constructor | MemberKind::Method | MemberKind::StaticMethod => method().map(Link::offset),
        };
        slots.slot(member.slot).store(bits.unwrap_or(0), Ordering::Release);
    }
    slots.slot(declared.slot()).store(class.offset(), Ordering::Release);
}
