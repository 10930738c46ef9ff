//! Gives a class its objects: the `java.lang.Class` and the arrays of static fields.

use std::sync::atomic::Ordering;

use classfile::access;
use heap::Collector;

use super::layout::static_lengths;
use crate::bindings::class;
use crate::isolate::thread::stop_the_world;
use crate::meta::Constant;
use crate::observer::Service;
use crate::{Class, Env, Handle, Kind, Known, Link, Result, isolate, world};

/// What `Class.getModifiers` returns: for a nested class, the flags of its source.
pub fn modifiers(class: Link<Class>) -> u16 {
    if class.is_array() {
        let visibility = modifiers(class.element()) & (access::PUBLIC | access::PRIVATE | access::PROTECTED);
        return visibility | access::FINAL | access::ABSTRACT;
    }
    let is_this = |index| matches!(class.constant(index), Constant::Class(name) if name == class.name);
    class.info.inner_classes.iter().find(|row| is_this(row.inner)).map_or(class.access, |row| row.access)
        & !access::SUPER
}

/// Every class that is loaded, in the order of their definition: also hidden ones and arrays, which only the heap lists.
/// The handles are their mirrors.
pub fn all_classes<'s>(env: &mut Env<'s>) -> Vec<Handle<'s>> {
    let is_defined = |class: Link<Class>| {
        let element = class.element();
        let is_listed =
            element.is_hidden() || element.is_primitive() || element.loader.find(element.name) == Some(element);
        is_listed && !class.is_primitive() && (class.loader.is_boot() || class.loader.object.get().is_some())
    };
    let mut found = Vec::new();
    stop_the_world(env, |_, _| {
        isolate().heap.for_each_object(|object| {
            let class = (Class::of(object) == Known::Class.class()).then(|| class::METADATA.get(object)).flatten();
            found.extend(class.filter(|&class| is_defined(class)));
        })
    });
    found.sort_unstable_by_key(|class| class.number);
    found.into_iter().map(|class| env.mirror(class)).collect()
}

pub(super) fn create(env: &mut Env, class: Link<Class>, domain: Option<Handle>, data: Option<Handle>) -> Result<()> {
    if world().has_mirrors.load(Ordering::Relaxed) == 0 {
        return Ok(());
    }
    env.serve(Service::Define, |env| allocate(env, class, domain, data))
}

fn allocate(env: &mut Env, class: Link<Class>, domain: Option<Handle>, data: Option<Handle>) -> Result<()> {
    let mirror = env.allocate(Known::Class.class())?;
    class::METADATA.set(mirror, class);
    class::CLASS_LOADER.set(mirror, class.loader.object.get().map(|loader| env.handle(loader)));
    class::MODULE.set(mirror, class.module().object.get().map(|module| env.handle(module)));
    class::COMPONENT_TYPE.set(mirror, class.component.map(|component| env.mirror(component)));
    class::PROTECTION_DOMAIN.set(mirror, domain);
    class::CLASS_DATA.set(mirror, data);
    class::MODIFIERS.set(mirror, modifiers(class));
    class::PRIMITIVE.set(mirror, class.is_primitive());
    class.mirror_root().set(class.arena, mirror.get());
    let (references, primitives) = static_lengths(&class);
    let longs = env.array_class(world().primitive(Kind::Long))?;
    let arrays = [
        (&class.static_references, Known::ObjectArray.class(), references),
        (&class.static_primitives, longs, primitives),
    ];
    for (root, array_class, length) in arrays.into_iter().filter(|&(_, _, length)| length > 0) {
        root.set(class.arena, env.new_array(array_class, length)?.get());
    }
    Ok(())
}
