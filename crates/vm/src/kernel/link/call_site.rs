//! Loadable constants, call sites and signature-polymorphic methods, which `java.lang.invoke` links for the VM
//! (JVMS 5.4.3.5, 5.4.3.6).

use classfile::{ReferenceKind, access, descriptor};

use super::define::incompatible;
use super::failures::resolve_once;
use super::members::blank_method;
use super::resolve::wrong_constant;
use super::{MethodReference, class_of_descriptor, constraints, lookup_field, messages, resolve_class};
use crate::bindings::{member_name, method_handle_natives, resolved_method_name};
use crate::meta::{Arena, Constant, MemberRef, MethodFlags, MethodInfo, Resolved, Use};
use crate::metaspace::{self, Purpose};
use crate::object::Linker;
use crate::observer::Service;
use crate::{Class, Env, Handle, Kind, Known, Link, Method, Result, Symbol, Throw, Value, world};

/// Whether `name` in `class` is a signature-polymorphic method (JVMS 2.9.3).
pub fn is_signature_polymorphic(class: Link<Class>, name: Symbol) -> bool {
    const FLAGS: u16 = access::NATIVE | access::VARARGS;
    let holder =
        class.display[1].filter(|&root| root == Known::MethodHandle.class() || root == Known::VarHandle.class());
    holder
        .is_some_and(|holder| holder.methods.iter().any(|method| method.name == name && method.access & FLAGS == FLAGS))
}

/// The `invokeBasic` or `linkTo…` method for a descriptor. Descriptors that travel alike share one.
pub fn linker(name: Symbol, descriptor: Symbol) -> Option<Link<Method>> {
    let linker = Linker::ALL.iter().copied().find(|linker| name == linker.name())?;
    let erase = |kind: Kind| match kind.on_stack() {
        Kind::Reference => b"Ljava/lang/Object;".to_vec(),
        kind => vec![kind.letter()],
    };
    let parameters: Vec<u8> = descriptor::parameter_kinds(&descriptor).flat_map(erase).collect();
    let descriptor = Symbol::new([b"(", &parameters[..], b")", &erase(descriptor::return_kind(&descriptor))].concat());
    let hash = name.content_hash() ^ descriptor.content_hash();
    let matches = |method: Link<Method>| method.name == name && method.descriptor == descriptor;
    Some(world().linkers.find(hash, matches).unwrap_or_else(|| {
        let access = access::NATIVE
            | access::SYNTHETIC
            | if linker == Linker::InvokeBasic { access::FINAL } else { access::STATIC };
        let info = Arena::PERMANENT.add(MethodInfo::default());
        let mut method = blank_method(Arena::PERMANENT, Known::MethodHandle.class(), name, descriptor, access, info);
        method.flags = MethodFlags::HIDDEN | MethodFlags::RUNTIME | MethodFlags::LINKER;
        method.set_entry(world().stubs.linker(linker));
        world().linkers.find_or_add(Arena::PERMANENT, hash, matches, || Arena::PERMANENT.add(method))
    }))
}

/// The `Class` for a field descriptor that `class` uses.
fn field_type<'s>(env: &mut Env<'s>, class: Link<Class>, descriptor: &[u8]) -> Result<Handle<'s>> {
    let named = class_of_descriptor(env, class.loader, descriptor)?;
    super::access::check_class(env, class.this, named)?;
    Ok(env.mirror(named))
}

/// The `MethodType` for a descriptor that `class` uses.
pub fn method_type<'s>(env: &mut Env<'s>, class: Link<Class>, descriptor: Symbol) -> Result<Handle<'s>> {
    let mut mirror = |descriptor| field_type(env, class, descriptor);
    let parameters = descriptor::parameters(&descriptor).map(&mut mirror).collect::<Result<Vec<_>>>()?;
    let result = mirror(descriptor::return_type(&descriptor))?;
    let parameters = env.new_object_array(Known::Class.class(), &parameters)?;
    let made = method_handle_natives::FIND_METHOD_HANDLE_TYPE.call(env, &[result.into(), parameters.into()])?;
    Ok(made.object().expect("a method type"))
}

/// The value that `ldc` pushes.
pub fn load_constant<'s>(env: &mut Env<'s>, class: Link<Class>, index: u16) -> Result<Value<'s>> {
    let constant = class.constant(index);
    Ok(match constant {
        Constant::Integer(value) => value.into(),
        Constant::Float(value) => value.into(),
        Constant::Long(value) => value.into(),
        Constant::Double(value) => value.into(),
        Constant::Class(_) => resolve_class(env, class, index).map(|class| env.mirror(class))?.into(),
        Constant::Dynamic { descriptor, .. } if Kind::of(&descriptor) != Kind::Reference => {
            let boxed = constant_object(env, class, index)?.and_then(|boxed| env.unboxed(boxed));
            boxed.expect("the JDK converts a dynamic constant to its type").1
        }
        _ => constant_object(env, class, index)?.into(),
    })
}

/// A constant as a bootstrap method takes it.
fn constant_object<'s>(env: &mut Env<'s>, class: Link<Class>, index: u16) -> Result<Option<Handle<'s>>> {
    let constant = class.constant(index);
    let kind = match constant {
        Constant::Integer(_) => Some(Kind::Int),
        Constant::Float(_) => Some(Kind::Float),
        Constant::Long(_) => Some(Kind::Long),
        Constant::Double(_) => Some(Kind::Double),
        Constant::Class(_) => Some(Kind::Reference),
        Constant::String(_) | Constant::MethodType(_) | Constant::MethodHandle { .. } | Constant::Dynamic { .. } => {
            None
        }
        _ => return Err(wrong_constant(env, class, index)),
    };
    if let Some(kind) = kind {
        let value = load_constant(env, class, index)?;
        return env.boxed(kind, value);
    }
    let entry = &class.resolved[usize::from(index)];
    if entry.object().is_none() {
        let fill = |entry: &Resolved, object: Handle| entry.set_object(class.arena, object.get());
        env.serve(Service::Link(class, index), |env| {
            resolve_once(env, class, index, |env| make_constant(env, class, index), fill)
        })?;
    }
    let object = env.handle(entry.object().expect("a resolved constant"));
    Ok(if let Constant::Dynamic { .. } = constant { env.element(object, 0) } else { Some(object) })
}

fn make_constant<'s>(env: &mut Env<'s>, class: Link<Class>, index: u16) -> Result<Handle<'s>> {
    match class.constant(index) {
        Constant::String(text) => env.symbol_string(text),
        Constant::MethodType(descriptor) => method_type(env, class, descriptor),
        Constant::MethodHandle { kind, member } => method_handle(env, class, kind, member),
        Constant::Dynamic { bootstrap, name, descriptor } => {
            // A constant may be its own bootstrap argument.
            env.check_stack()?;
            let arguments = bootstrap_arguments(env, class, bootstrap, name, |env| field_type(env, class, &descriptor))
                .map_err(|throw| as_error(env, throw))?;
            let value = method_handle_natives::LINK_DYNAMIC_CONSTANT.call(env, &arguments)?;
            env.new_objects(&[value.object()])
        }
        _ => Err(wrong_constant(env, class, index)),
    }
}

fn method_handle<'s>(env: &mut Env<'s>, class: Link<Class>, kind: u8, index: u16) -> Result<Handle<'s>> {
    let constant = class.constant(index);
    let Some(member) = constant.member() else { return Err(wrong_constant(env, class, index)) };
    let (named, MemberRef { name, descriptor, .. }) = (resolve_class(env, class, member.class)?, member);
    if !matches!(constant, Constant::Field(_))
        && named.is_interface() != matches!(constant, Constant::InterfaceMethod(_))
    {
        let (actual, due) = if named.is_interface() { ("", "Interface") } else { ("Interface", "") };
        let message = format!(
            "Inconsistent constant pool data in classfile for class {}. Method '{}' is CONSTANT_{actual}MethodRef and \
             should be CONSTANT_{due}MethodRef",
            named.name,
            messages::method_name("", name, descriptor),
        );
        return Err(incompatible(env, message));
    }
    // The library resolves the member too, but would report each failure as a missing member or an illegal access.
    env.link_class(named)?;
    let member_type = if let Constant::Field(_) = constant {
        let field = lookup_field(env, named, name, descriptor)?;
        constraints::check_field(env, class.this, field)?;
        // `java` checks no access to the type of the field.
        class_of_descriptor(env, class.loader, &descriptor).map(|class| env.mirror(class))?
    } else {
        if !is_signature_polymorphic(named, name) {
            let how = Use::of_handle(ReferenceKind::from_u8(kind).expect("the parser checked the kind"));
            MethodReference { caller: Some(class.this), is_constrained: true, named, name, descriptor, how }
                .link(env)?;
        }
        method_type(env, class, descriptor)?
    };
    let name = env.symbol_string(member.name)?;
    let arguments = [
        env.mirror(class.this).into(),
        i32::from(kind).into(),
        env.mirror(named).into(),
        name.into(),
        member_type.into(),
    ];
    Ok(method_handle_natives::LINK_METHOD_HANDLE_CONSTANT.call(env, &arguments)?.object().expect("a method handle"))
}

/// Wraps what a class loader threw on the way to a bootstrap method, as the library wraps what that method throws.
fn as_error(env: &mut Env, throw: Throw) -> Throw {
    let exception = env.catch(throw);
    if exception.is_instance_of(Known::Error.class()) {
        return env.throw_object(exception);
    }
    env.throw_new("java/lang/BootstrapMethodError", "(Ljava/lang/Throwable;)V", &[exception.into()])
}

/// The caller, the bootstrap method, the name, the type and the static arguments.
fn bootstrap_arguments<'s>(
    env: &mut Env<'s>,
    class: Link<Class>,
    bootstrap: u16,
    name: Symbol,
    make_type: impl FnOnce(&mut Env<'s>) -> Result<Handle<'s>>,
) -> Result<[Value<'s>; 5]> {
    let bootstrap = &class.info.bootstraps[usize::from(bootstrap)];
    let method = constant_object(env, class, bootstrap.method_handle as u16)?;
    let (name, site_type) = (env.symbol_string(name)?, make_type(env)?);
    let statics =
        bootstrap.arguments.iter().map(|&index| constant_object(env, class, index)).collect::<Result<Vec<_>>>()?;
    let statics = if statics.is_empty() { None } else { Some(env.new_objects(&statics)?) };
    Ok([env.mirror(class.this).into(), method.into(), name.into(), site_type.into(), statics.into()])
}

/// Fills the resolved entry of an `invokedynamic` site, or of a signature-polymorphic call.
pub fn link_call_site(env: &mut Env, class: Link<Class>, index: u16) -> Result<()> {
    if class.resolved[usize::from(index)].call_site().is_some() {
        return Ok(());
    }
    let fill =
        |entry: &Resolved, (method, appendix): (_, Handle)| entry.set_call_site(class.arena, method, appendix.get());
    env.serve(Service::Link(class, index), |env| match class.constant(index) {
        Constant::InvokeDynamic { .. } => {
            resolve_once(env, class, index, |env| ask_for_call_site(env, class, index), fill)
        }
        // `java` tries a signature-polymorphic call again.
        _ => ask_for_call_site(env, class, index).map(|site| fill(&class.resolved[usize::from(index)], site)),
    })
}

/// The method that the site calls, and its appendix.
fn ask_for_call_site<'s>(env: &mut Env<'s>, class: Link<Class>, index: u16) -> Result<(Link<Method>, Handle<'s>)> {
    let appendix = env.new_objects(&[None])?;
    let member = match class.constant(index) {
        Constant::InvokeDynamic { bootstrap, name, descriptor } => {
            let arguments = bootstrap_arguments(env, class, bootstrap, name, |env| method_type(env, class, descriptor))
                .map_err(|throw| as_error(env, throw))?;
            method_handle_natives::LINK_CALL_SITE.call(env, &[&arguments[..], &[appendix.into()]].concat())?
        }
        Constant::Method(member) => {
            let named = resolve_class(env, class, member.class)?.display[1].expect("a method handle or a var handle");
            let (name, site_type) = (env.symbol_string(member.name)?, method_type(env, class, member.descriptor)?);
            let kind = Value::Int(ReferenceKind::InvokeVirtual as i32);
            let arguments = [
                env.mirror(class.this).into(),
                kind,
                env.mirror(named).into(),
                name.into(),
                site_type.into(),
                appendix.into(),
            ];
            method_handle_natives::LINK_METHOD.call(env, &arguments)?
        }
        _ => return Err(wrong_constant(env, class, index)),
    };
    let resolved = member.object().and_then(|member| member_name::METHOD.get(env, member));
    let method = resolved
        .and_then(|resolved| resolved_method_name::TARGET.get(resolved.get()))
        .expect("the JDK returns a resolved method");
    env.initialize(method.holder)?;
    let _room = metaspace::reserve(env, Purpose::Linking, 0)?;
    class.arena.retain(method.holder);
    Ok((method, env.element(appendix, 0).expect("every linked site has an appendix")))
}
