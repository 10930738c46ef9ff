//! `java.lang.Class`.

use classfile::access;
use classfile::renumber::Contents;
use vm::bindings::{class, constant_pool, constructor, field, method, record_component};
use vm::link::access::nest_host;
use vm::meta::{ClassFlags, Constant, InnerClass};
use vm::{Class, Env, Handle, Kind, Link, Method, Natives, Result, link, natives, nothing, world};

use super::class_loader::internal_name;
use crate::reflect::annotations::raw;
use crate::reflect::{self, new_array_of, new_class_array, optional_string};

pub(crate) const NATIVES: Natives = natives!(
    "java/lang/Class",
    [
        ("desiredAssertionStatus0", "(Ljava/lang/Class;)Z", desired_assertion_status),
        ("forName0", "(Ljava/lang/String;ZLjava/lang/ClassLoader;Ljava/lang/Class;)Ljava/lang/Class;", for_name),
        ("getClassAccessFlagsRaw0", "()I", |_: &mut Env, this: Link<Class>| i32::from(
            this.access & access::CLASS_FLAGS
        )),
        ("getClassFileVersion0", "()I", class_file_version),
        ("getConstantPool", "()Ljdk/internal/reflect/ConstantPool;", constant_pool),
        ("getDeclaredClasses0", "()[Ljava/lang/Class;", declared_classes),
        ("getDeclaredConstructors0", "(Z)[Ljava/lang/reflect/Constructor;", declared_constructors),
        ("getDeclaredFields0", "(Z)[Ljava/lang/reflect/Field;", declared_fields),
        ("getDeclaredMethods0", "(Z)[Ljava/lang/reflect/Method;", declared_methods),
        ("getDeclaringClass0", "()Ljava/lang/Class;", declaring_class),
        ("getEnclosingMethod0", "()[Ljava/lang/Object;", enclosing_method),
        ("getGenericSignature0", "()Ljava/lang/String;", generic_signature),
        ("getInterfaces0", "()[Ljava/lang/Class;", |env: &mut Env<'s>, this: Link<Class>| new_class_array(
            env,
            &this.interfaces
        )),
        ("getNestHost0", "()Ljava/lang/Class;", nest_host),
        ("getNestMembers0", "()[Ljava/lang/Class;", nest_members),
        ("getPermittedSubclasses0", "()[Ljava/lang/Class;", permitted_subclasses),
        ("getPrimitiveClass", "(Ljava/lang/String;)Ljava/lang/Class;", primitive_class),
        ("getRawAnnotations", "()[B", |env: &mut Env<'s>, this: Link<Class>| {
            let version = this.current();
            raw(env, version, Contents::Annotations, version.info.annotations.declaration)
        }),
        ("getRawTypeAnnotations", "()[B", |env: &mut Env<'s>, this: Link<Class>| {
            let version = this.current();
            raw(env, version, Contents::TypeAnnotations, version.info.annotations.types)
        }),
        ("getRecordComponents0", "()[Ljava/lang/reflect/RecordComponent;", record_components),
        ("getSimpleBinaryName0", "()Ljava/lang/String;", simple_binary_name),
        ("getSuperclass", "()Ljava/lang/Class;", superclass),
        ("initClassName", "()Ljava/lang/String;", name),
        ("isAssignableFrom", "(Ljava/lang/Class;)Z", |_: &mut Env, this, other: Link<Class>| other.is_subtype_of(this)),
        ("isHidden", "()Z", |_: &mut Env, this: Link<Class>| this.is_hidden()),
        ("isInstance", "(Ljava/lang/Object;)Z", is_instance),
        ("isRecord0", "()Z", |_: &mut Env, this: Link<Class>| this.flags.has(ClassFlags::RECORD)),
        ("registerNatives", "()V", nothing),
    ]
);

/// `Class.getName`, which the mirror remembers.
pub(super) fn name<'s>(env: &mut Env<'s>, class: Link<Class>) -> Result<Handle<'s>> {
    let mirror = env.mirror(class);
    if let Some(name) = class::NAME.get(env, mirror) {
        return Ok(name);
    }
    let name = env.new_string(&class.java_name())?;
    let name = env.intern(name);
    class::NAME.set(mirror, name);
    Ok(name)
}

fn for_name(env: &mut Env, name: Handle, initialize: bool, loader: Option<Handle>) -> Result<Link<Class>> {
    let given = env.string_mutf8(name);
    if given.contains(&b'/') || given.is_empty() {
        return Err(env.throw_new("java/lang/ClassNotFoundException", "(Ljava/lang/String;)V", &[name.into()]));
    }
    let loader = super::prepared_loader::loader_to_ask(env, loader)?;
    let class = env.load_named(loader, &internal_name(env, name))?;
    if initialize {
        env.initialize(class)?;
    }
    Ok(class)
}

fn primitive_class(env: &mut Env, name: Handle) -> Result<Link<Class>> {
    let name = env.string(name);
    let kind = Kind::PRIMITIVES.into_iter().chain([Kind::Void]).find(|kind| kind.name() == name);
    kind.map(|kind| world().primitive(kind)).ok_or_else(|| env.throw("java/lang/ClassNotFoundException", name))
}

fn desired_assertion_status(_: &mut Env, class: Link<Class>) -> bool {
    crate::options().asserts_in(&class.java_name(), class.loader.is_boot())
}

fn is_instance(_: &mut Env, this: Link<Class>, object: Option<Handle>) -> bool {
    object.is_some_and(|object| object.is_instance_of(this))
}

fn superclass(_: &mut Env, this: Link<Class>) -> Option<Link<Class>> {
    this.superclass.filter(|_| !this.is_interface())
}

fn class_file_version(_: &mut Env, this: Link<Class>) -> i32 {
    if this.is_primitive() {
        return classfile::Version::NEWEST_MAJOR.into();
    }
    i32::from(this.info.minor_version) << 16 | i32::from(this.version)
}

fn generic_signature<'s>(env: &mut Env<'s>, this: Link<Class>) -> Result<Option<Handle<'s>>> {
    optional_string(env, this.current().info.signature)
}

fn constant_pool<'s>(env: &mut Env<'s>, this: Link<Class>) -> Result<Option<Handle<'s>>> {
    if this.is_array() || this.is_primitive() {
        return Ok(None);
    }
    let class = constant_pool::CLASS.load(env)?;
    let pool = env.new_instance(class)?;
    constant_pool::CONSTANT_POOL_OOP.set(pool, env.mirror(this));
    Ok(Some(pool))
}

fn declared_fields<'s>(env: &mut Env<'s>, this: Link<Class>, only_public: bool) -> Result<Handle<'s>> {
    env.link_class(this)?;
    let fields = reflect::visible_fields(this).filter(|field| !only_public || field.access & access::PUBLIC != 0);
    let class = field::CLASS.load(env)?;
    new_array_of(env, class, &fields.collect::<Vec<_>>(), |env, &field| reflect::new_field(env, field))
}

fn methods(env: &mut Env, class: Link<Class>, only_public: bool, constructors: bool) -> Result<Vec<Link<Method>>> {
    env.link_class(class)?;
    let of_kind = |method: &Method| if constructors { method.is_constructor() } else { method.name[0] != b'<' };
    Ok(class.methods.iter().copied().filter(|method| of_kind(method) && (!only_public || method.is_public())).collect())
}

fn declared_methods<'s>(env: &mut Env<'s>, this: Link<Class>, only_public: bool) -> Result<Handle<'s>> {
    let (class, methods) = (method::CLASS.load(env)?, methods(env, this, only_public, false)?);
    new_array_of(env, class, &methods, |env, &method| reflect::new_method(env, method))
}

fn declared_constructors<'s>(env: &mut Env<'s>, this: Link<Class>, only_public: bool) -> Result<Handle<'s>> {
    let (class, methods) = (constructor::CLASS.load(env)?, methods(env, this, only_public, true)?);
    new_array_of(env, class, &methods, |env, &method| reflect::new_constructor(env, method))
}

fn record_components<'s>(env: &mut Env<'s>, this: Link<Class>) -> Result<Option<Handle<'s>>> {
    if !this.flags.has(ClassFlags::RECORD) {
        return Ok(None);
    }
    let version = this.current();
    let (class, components) = (record_component::CLASS.load(env)?, version.info.record_components);
    new_array_of(env, class, &components, |env, component| reflect::new_record_component(env, version, component))
        .map(Some)
}

/// Whether the constant at `index` in `user` is the name of `class`.
fn names(user: Link<Class>, index: u16, class: Link<Class>) -> bool {
    matches!(user.constant(index), Constant::Class(name) if name == class.name)
}

/// The row of `InnerClasses` that is about the class itself.
fn own_row(class: Link<Class>) -> Option<InnerClass> {
    class.info.inner_classes.values().find(|row| row.inner == class.info.this_index || names(class, row.inner, class))
}

/// A class is a member of another only if both say so.
fn check_membership(env: &mut Env, outer: Link<Class>, inner: Link<Class>) -> Result<()> {
    if outer.info.inner_classes.iter().any(|row| names(outer, row.inner, inner) && names(outer, row.outer, outer)) {
        return Ok(());
    }
    let message = format!("{outer} and {inner} disagree on InnerClasses attribute");
    Err(env.throw("java/lang/IncompatibleClassChangeError", message))
}

fn declaring_class(env: &mut Env, this: Link<Class>) -> Result<Option<Link<Class>>> {
    let Some(row) = own_row(this).filter(|row| row.outer != 0) else { return Ok(None) };
    let outer = link::resolve_class(env, this, row.outer)?;
    check_membership(env, outer, this)?;
    Ok(Some(outer))
}

fn declared_classes<'s>(env: &mut Env<'s>, this: Link<Class>) -> Result<Handle<'s>> {
    let rows = this.info.inner_classes.into_iter().filter(|row| names(this, row.outer, this));
    let members = rows.map(|row| link::resolve_class(env, this, row.inner)).collect::<Result<Vec<_>>>()?;
    new_class_array(env, &members)
}

fn simple_binary_name<'s>(env: &mut Env<'s>, this: Link<Class>) -> Result<Option<Handle<'s>>> {
    match own_row(this).map(|row| this.constant(row.name)) {
        Some(Constant::Utf8(name)) => env.symbol_string(name).map(Some),
        _ => Ok(None),
    }
}

fn enclosing_method<'s>(env: &mut Env<'s>, this: Link<Class>) -> Result<Option<Handle<'s>>> {
    let info = this.info;
    if info.enclosing_class == 0 {
        return Ok(None);
    }
    let class = link::resolve_class(env, this, info.enclosing_class)?;
    let name = info.enclosing_method_name.map(|name| env.symbol_string(name)).transpose()?;
    let parts = [Some(env.mirror(class)), name, optional_string(env, info.enclosing_method_descriptor)?];
    env.new_objects(&parts).map(Some)
}

/// The classes at `indices` in the constants of `user`, without those that do not load.
fn loadable(env: &mut Env, user: Link<Class>, indices: &[u16]) -> Result<Vec<Link<Class>>> {
    let mut classes = Vec::new();
    for &index in indices {
        match link::resolve_class(env, user, index) {
            Ok(class) => classes.push(class),
            Err(throw) => _ = env.catch_only(throw, "java/lang/LinkageError")?,
        }
    }
    Ok(classes)
}

fn nest_members<'s>(env: &mut Env<'s>, this: Link<Class>) -> Result<Handle<'s>> {
    let host = nest_host(env, this)?;
    let mut members = vec![host];
    for claimed in loadable(env, host, &host.info.nest_members)? {
        if nest_host(env, claimed)? == host {
            members.push(claimed);
        }
    }
    new_class_array(env, &members)
}

fn permitted_subclasses<'s>(env: &mut Env<'s>, this: Link<Class>) -> Result<Option<Handle<'s>>> {
    if !this.flags.has(ClassFlags::SEALED) {
        return Ok(None);
    }
    let subclasses = loadable(env, this, &this.info.permitted_subclasses)?;
    new_class_array(env, &subclasses).map(Some)
}
