//! Classes, the ids of their members, and reflection's objects for those.

use vm::bindings::{class, class_loader};
use vm::link::{self, Definition};
use vm::metaspace::temporary_symbol;
use vm::{Class, Env, Field, Handle, Known, Link, Loader, Method, Result, Symbol};

use super::{Interface, Reference, Text, Word, enter, enter_nullable, enter_object, enter_value};
use crate::foreign::crossing::with_excursion;
use crate::reflect;

/// A `jmethodID` or a `jfieldID`: the offset of the member's metadata.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Id(pub(super) usize);

impl Id {
    fn of<T: 'static>(member: Link<T>) -> Word {
        member.offset().into()
    }

    pub(super) fn method(self) -> Link<Method> {
        // SAFETY: `of` made it from a method.
        unsafe { Link::from_offset(self.0 as u32) }.expect("a native library passed a null method id")
    }

    pub(super) fn field(self) -> Link<Field> {
        // SAFETY: `of` made it from a field.
        unsafe { Link::from_offset(self.0 as u32) }.expect("a native library passed a null field id")
    }
}

pub(super) extern "C" fn define(
    _: Interface,
    name: Text,
    loader: Reference,
    bytes: *const u8,
    length: i32,
) -> Reference {
    enter_object(|env| {
        // SAFETY: see the parent module.
        let bytes = if length > 0 { unsafe { std::slice::from_raw_parts(bytes, length as usize) } } else { &[] };
        let definition = Definition::new(link::admit_loader(env, loader.get(env))?, bytes);
        let name = name.nullable().map(|name| temporary_symbol(env, name)).transpose()?;
        let class = link::define(env, Definition { name: name.as_deref().copied(), ..definition })?;
        Ok(env.mirror(class))
    })
}

fn system_loader(env: &mut Env) -> Result<Link<Loader>> {
    let loader = class_loader::GET_SYSTEM_CLASS_LOADER.call(env, &[])?;
    Ok(link::loader_of(env, loader.object()))
}

pub(super) extern "C" fn find(_: Interface, name: Text) -> Reference {
    let caller = with_excursion(|excursion| excursion.class);
    enter_object(|env| {
        let loader = caller.map_or_else(|| system_loader(env), |class| Ok(class.loader))?;
        // Libraries that were written against HotSpot pass descriptors too.
        let name = name.bytes().strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).unwrap_or(name.bytes());
        let name = temporary_symbol(env, name)?;
        let class = env.require_class(loader, *name)?;
        env.initialize(class).map(|()| env.mirror(class))
    })
}

pub(super) extern "C" fn superclass(_: Interface, class: Reference) -> Reference {
    enter_nullable(|env| {
        let class = class.class(env)?;
        Ok(class.superclass.filter(|_| !class.is_interface()).map(|superclass| env.mirror(superclass)))
    })
}

pub(super) extern "C" fn is_assignable(_: Interface, from: Reference, to: Reference) -> u8 {
    enter(|env| Ok(from.class(env)?.is_subtype_of(to.class(env)?)))
}

pub(super) extern "C" fn module(_: Interface, class: Reference) -> Reference {
    enter_value(|env| match class.require(env)? {
        class if class.class() == Known::Class.class() => class::GET_MODULE.call(env, class, &[]),
        _ => Err(env.throw("java/lang/IllegalArgumentException", "Invalid class")),
    })
}

/// Initializes the class, as asking for an id must.
fn look_up<T>(
    env: &mut Env,
    class: Reference,
    name: Text,
    descriptor: Text,
    find: fn(Link<Class>, Symbol, Symbol) -> Option<T>,
) -> Result<(Link<Class>, Option<T>)> {
    let class = class.class(env)?;
    env.initialize(class)?;
    let symbols = Symbol::existing(name.bytes()).zip(Symbol::existing(descriptor.bytes()));
    Ok((class, symbols.and_then(|(name, descriptor)| find(class, name, descriptor))))
}

pub(super) extern "C" fn method_id<const STATIC: bool>(
    _: Interface,
    class: Reference,
    name: Text,
    descriptor: Text,
) -> Word {
    enter(|env| match look_up(env, class, name, descriptor, link::find_method)? {
        (class, Some(method))
            if method.is_static() == STATIC && (!method.is_constructor() || method.holder == class) =>
        {
            Ok(Id::of(method))
        }
        (_, None) if Symbol::existing(name.bytes()).is_none() => Err(env.throw("java/lang/NoSuchMethodError", name)),
        (class, _) => {
            let modifier = if STATIC { "static " } else { "" };
            Err(env.throw("java/lang/NoSuchMethodError", format!("{modifier}L{};.{name}{descriptor}", class.name)))
        }
    })
}

pub(super) extern "C" fn field_id<const STATIC: bool>(
    _: Interface,
    class: Reference,
    name: Text,
    descriptor: Text,
) -> Word {
    enter(|env| match look_up(env, class, name, descriptor, find_field::<STATIC>)? {
        (_, Some(field)) => {
            // An interface is not initialized with a class that inherits its constants.
            if STATIC && field.constant_value != 0 && !field.holder.is_initialized() && field.holder.is_interface() {
                let value = link::load_constant(env, field.holder, field.constant_value as u16)?;
                env.set_field(None, field, value);
            }
            Ok(Id::of(field))
        }
        (_, None) if STATIC => Err(env.throw("java/lang/NoSuchFieldError", name)),
        (class, None) => Err(env.throw("java/lang/NoSuchFieldError", format!("{class}.{name} {descriptor}"))),
    })
}

/// Unlike in resolution, a static field hides no instance field, nor the other way round.
fn find_field<const STATIC: bool>(class: Link<Class>, name: Symbol, descriptor: Symbol) -> Option<Link<Field>> {
    link::find_field_where(class, name, descriptor, |field| field.is_static() == STATIC)
}

fn from_reflected<T: 'static>(
    object: Reference,
    member: fn(&Env, Handle) -> Link<T>,
    holder: fn(Link<T>) -> Link<Class>,
) -> Word {
    enter(|env| {
        let member = object.require(env).map(|object| member(env, object))?;
        env.initialize(holder(member)).map(|()| Id::of(member))
    })
}

pub(super) extern "C" fn from_reflected_method(_: Interface, method: Reference) -> Word {
    from_reflected(method, reflect::method_of, |method| method.holder)
}

pub(super) extern "C" fn from_reflected_field(_: Interface, field: Reference) -> Word {
    from_reflected(field, reflect::field_of, |field| field.holder)
}

pub(super) extern "C" fn to_reflected_method(_: Interface, _: Reference, id: Id) -> Reference {
    let method = id.method();
    enter_object(|env| {
        if method.is_constructor() { reflect::new_constructor(env, method) } else { reflect::new_method(env, method) }
    })
}

pub(super) extern "C" fn to_reflected_field(_: Interface, _: Reference, id: Id) -> Reference {
    enter_object(|env| reflect::new_field(env, id.field()))
}
