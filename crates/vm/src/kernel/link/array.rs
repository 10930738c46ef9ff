//! Array classes and primitive types, which no class file defines (JVMS 5.3.3).

use classfile::access;
use heap::ShapeKind;

use super::define::{Identity, blank};
use super::{dispatch, mirror};
use crate::meta::{Arena, ClassInfo, ClassState, lock_tables};
use crate::metaspace::{self, Purpose};
use crate::{Class, Env, Kind, Known, Link, Result, Symbol};

pub(super) fn primitive_class(kind: Kind) -> Link<Class> {
    let object = Known::Object.class();
    let identity = Identity { name: Symbol::new(kind.name()), package: object.package };
    let class = Arena::PERMANENT.cyclic(size_of::<Class>(), |this| {
        let mut class =
            Class { kind, ..blank(this, identity, object.loader, Arena::PERMANENT.add(ClassInfo::default())) };
        dispatch::place_among_types(&mut class);
        class.display = [None; _];
        class.check_offset = abi::metadata::class::SELF as u16;
        class
    });
    class.set_state(ClassState::Initialized);
    class
}

fn array_of(component: Link<Class>) -> Link<Class> {
    let (object, arena) = (Known::Object.class(), component.arena);
    let name = match component.kind {
        Kind::Reference if component.is_array() => [b"[", component.name.bytes()].concat(),
        Kind::Reference => [b"[L", component.name.bytes(), b";"].concat(),
        primitive => vec![b'[', primitive.letter()],
    };
    let identity = Identity { name: arena.symbol(name), package: component.package };
    let class = arena.cyclic(size_of::<Class>() + size_of_val(object.vtable()), |this| {
        let mut class = blank(this, identity, component.loader, arena.add(ClassInfo::default()));
        class.shape.kind = if component.is_primitive() { ShapeKind::PrimitiveArray } else { ShapeKind::ReferenceArray };
        class.shape.element_shift = component.kind.size().ilog2() as u8;
        class.arena = arena;
        class.shape.unloadable = arena != Arena::PERMANENT;
        class.component = Some(component);
        class.superclass = Some(object);
        class.interfaces = arena.list([Known::Cloneable.class(), Known::Serializable.class()]);
        class.access = component.access & access::PUBLIC | access::FINAL | access::ABSTRACT;
        class.vtable_length = object.vtable_length;
        dispatch::place_among_types(&mut class);
        if !component.is_primitive() && component != object {
            class.display[1] = Some(Known::ObjectArray.class());
        }
        class
    });
    class.set_vtable(object.vtable());
    class.set_state(ClassState::Initialized);
    class
}

impl Env<'_> {
    /// The class of arrays of `component`.
    #[inline]
    pub fn array_class(&mut self, component: Link<Class>) -> Result<Link<Class>> {
        component.array_class.get().map_or_else(|| self.make_array_class(component), Ok)
    }

    #[cold]
    fn make_array_class(&mut self, component: Link<Class>) -> Result<Link<Class>> {
        let _room = metaspace::reserve(self, Purpose::of(component.loader), component.name.len())?;
        let class = array_of(component);
        self.scope(|env| mirror::create(env, class, None, None))?;
        let _one_at_a_time = lock_tables();
        Ok(component.array_class.get().unwrap_or_else(|| {
            component.array_class.set(class);
            class
        }))
    }
}
