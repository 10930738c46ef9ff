//! `java.lang.invoke.MethodHandleNatives`, which resolves the `MemberName`s that method handles are made of.
//!
//! A resolved `MemberName` names a method by its `ResolvedMethodName`, which is all that the linker stubs read, and a
//! field by its class and, in the injected `vmindex`, its slot there.

use std::sync::atomic::{Ordering, fence};

use classfile::ReferenceKind;
use vm::bindings::{call_site, member_name, method_type, resolved_method_name};
use vm::dependencies::{self, Dependency};
use vm::link::{self, MethodReference, constraints};
use vm::meta::{Dispatch, MethodFlags, Use};
use vm::metaspace::temporary_symbol;
use vm::{Class, Env, Field, Handle, Kind, Known, Link, Method, Natives, Result, Value};
use vm::{natives, nothing};

use crate::reflect;

pub(crate) const NATIVES: &[Natives] = &[natives!(
    "java/lang/invoke/MethodHandleNatives",
    [
        ("expand", "(Ljava/lang/invoke/MemberName;)V", expand),
        ("getMemberVMInfo", "(Ljava/lang/invoke/MemberName;)Ljava/lang/Object;", member_vm_info),
        // The library compares its constants with those that the VM lists here, which are none.
        ("getNamedCon", "(I[Ljava/lang/Object;)I", |_: &mut Env| 0),
        ("init", "(Ljava/lang/invoke/MemberName;Ljava/lang/Object;)V", init),
        ("objectFieldOffset", "(Ljava/lang/invoke/MemberName;)J", field_offset),
        ("registerNatives", "()V", nothing),
        ("resolve", "(Ljava/lang/invoke/MemberName;Ljava/lang/Class;IZ)Ljava/lang/invoke/MemberName;", resolve),
        ("setCallSiteTargetNormal", "(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V", set_target),
        ("setCallSiteTargetVolatile", "(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V", set_target),
        ("staticFieldBase", "(Ljava/lang/invoke/MemberName;)Ljava/lang/Object;", static_field_base),
        ("staticFieldOffset", "(Ljava/lang/invoke/MemberName;)J", field_offset),
    ]
)];

/// The bits of `MemberName.flags` above the modifiers.
const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const HIDDEN_MEMBER: i32 = 0x40_0000;
const KIND_SHIFT: u32 = 24;

/// The mode of `MethodHandles.publicLookup`, whose class stands for no loader in particular.
const UNCONDITIONAL: i32 = 0x20;

/// A method's modifiers and marks, as `MemberName` and `StackWalker` keep them.
pub(crate) fn method_flags(method: Link<Method>) -> i32 {
    let mark = |flag, bit| if method.flags.has(flag) { bit } else { 0 };
    i32::from(method.access)
        | mark(MethodFlags::CALLER_SENSITIVE, CALLER_SENSITIVE)
        | mark(MethodFlags::HIDDEN, HIDDEN_MEMBER)
}

pub(crate) fn resolved_method_name<'s>(env: &mut Env<'s>, method: Link<Method>) -> Result<Handle<'s>> {
    let class = resolved_method_name::CLASS.load(env)?;
    let resolved = env.allocate(class)?;
    resolved_method_name::TARGET.set(resolved, method);
    resolved_method_name::VMHOLDER.set(resolved, env.mirror(method.holder));
    Ok(resolved)
}

/// Makes `member` stand for a call of `method` through `named`, which dispatches unless `is_special`.
fn fill_method(
    env: &mut Env,
    member: Handle,
    named: Link<Class>,
    method: Link<Method>,
    is_special: bool,
) -> Result<()> {
    // An interface that redeclares a method of `Object` leaves it a virtual one.
    let of_object = (method.dispatch == Dispatch::Interface && !is_special)
        .then(|| Known::Object.class().declared_method(method.name, method.descriptor))
        .flatten()
        .filter(|original| original.is_public());
    let (kind, class) = match method.dispatch {
        _ if method.is_static() => (ReferenceKind::InvokeStatic, method.holder),
        _ if is_special => (ReferenceKind::InvokeSpecial, method.holder),
        Dispatch::Direct => (ReferenceKind::InvokeSpecial, method.holder),
        Dispatch::Virtual => (ReferenceKind::InvokeVirtual, method.holder),
        Dispatch::Interface if of_object.is_some() => (ReferenceKind::InvokeVirtual, Known::Object.class()),
        Dispatch::Interface if named.is_interface() => (ReferenceKind::InvokeInterface, method.holder),
        // The library expects a class that inherits an interface's method to have it as a virtual one.
        Dispatch::Interface => (ReferenceKind::InvokeVirtual, named),
    };
    // A method with code may yet be called without dispatch.
    member_name::METHOD
        .set(member, resolved_method_name(env, of_object.filter(|_| method.is_abstract()).unwrap_or(method))?);
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let is_overpass = !is_special && link::is_overpass(named, method);
    let (flags, class) =
        if is_overpass { (link::OVERPASS_ACCESS.into(), named) } else { (method_flags(method), class) };
    member_name::FLAGS.set(member, flags | sort | (kind as i32) << KIND_SHIFT);
    member_name::CLAZZ.set(member, env.mirror(class));
    Ok(())
}

fn fill_field(env: &Env, member: Handle, field: Link<Field>, is_setter: bool) {
    let kind = match (field.is_static(), is_setter) {
        (false, false) => ReferenceKind::GetField,
        (false, true) => ReferenceKind::PutField,
        (true, false) => ReferenceKind::GetStatic,
        (true, true) => ReferenceKind::PutStatic,
    };
    let trust = if reflect::is_trusted_final(field) { TRUSTED_FINAL } else { 0 };
    member_name::FLAGS.set(member, i32::from(field.access) | IS_FIELD | trust | (kind as i32) << KIND_SHIFT);
    member_name::FIELD_SLOT.set(member, field.slot.cast_signed());
    member_name::CLAZZ.set(member, env.mirror(field.holder));
}

/// Fills `member` from a reflective object. The library handles a signature-polymorphic method itself.
fn init(env: &mut Env, member: Handle, reflected: Handle) -> Result<()> {
    if reflected.class().name == "java/lang/reflect/Field" {
        fill_field(env, member, reflect::field_of(env, reflected), false);
        return Ok(());
    }
    let method = reflect::method_of(env, reflected);
    if method.is_native() && link::is_signature_polymorphic(method.holder, method.name) {
        return Ok(());
    }
    fill_method(env, member, method.holder, method, false)
}

fn push_descriptor(text: &mut Vec<u8>, class: Link<Class>) {
    match class.kind {
        Kind::Reference if class.is_array() => text.extend(class.name.bytes()),
        Kind::Reference => text.extend([b"L", class.name.bytes(), b";"].into_iter().flatten()),
        primitive => text.push(primitive.letter()),
    }
}

/// The descriptor of a `Class`, a `MethodType` or a `String` that is one already.
fn descriptor_of(env: &Env, member_type: Handle) -> Vec<u8> {
    let mut text = Vec::new();
    if member_type.class() == Known::String.class() {
        text = env.string_mutf8(member_type);
    } else if member_type.class() == Known::Class.class() {
        push_descriptor(&mut text, member_type.as_class());
    } else if let (Some(parameters), Some(result)) =
        (method_type::PTYPES.get(env, member_type), method_type::RTYPE.get(env, member_type))
    {
        text.push(b'(');
        for parameter in (0..parameters.length()).filter_map(|index| env.element(parameters, index)) {
            push_descriptor(&mut text, parameter.as_class());
        }
        text.push(b')');
        push_descriptor(&mut text, result.as_class());
    }
    text
}

fn reference_kind(env: &Env, member: Handle) -> Option<ReferenceKind> {
    ReferenceKind::from_u8((member_name::FLAGS.get(env, member) >> KIND_SHIFT & 0xf) as u8)
}

fn resolve<'s>(
    env: &mut Env<'s>,
    member: Handle<'s>,
    caller: Option<Link<Class>>,
    mode: i32,
    speculative: bool,
) -> Result<Option<Handle<'s>>> {
    if member_name::METHOD.get(env, member).is_some() {
        return Ok(Some(member));
    }
    match link_member(env, member, caller, mode) {
        Ok(()) => Ok(Some(member)),
        Err(throw) if speculative => env.catch_only(throw, "java/lang/LinkageError").map(|_| None),
        Err(throw) => Err(throw),
    }
}

fn link_member(env: &mut Env, member: Handle, caller: Option<Link<Class>>, mode: i32) -> Result<()> {
    let parts = (
        member_name::CLAZZ.get(env, member),
        member_name::NAME.get(env, member),
        member_name::TYPE.get(env, member),
        reference_kind(env, member),
    );
    let (Some(named), Some(name), Some(member_type), Some(kind)) = parts else {
        return Err(env.throw("java/lang/IllegalArgumentException", "nothing to resolve"));
    };
    let texts = (env.string_mutf8(name), descriptor_of(env, member_type));
    let symbols = (temporary_symbol(env, &texts.0)?, temporary_symbol(env, &texts.1)?);
    let (named, name, descriptor) = (named.as_class(), *symbols.0, *symbols.1);
    // The library has checked access to the class, by the lookup's modes rather than its class.
    env.link_class(named)?;
    let constrained = caller.filter(|_| mode & UNCONDITIONAL == 0);
    if member_name::FLAGS.get(env, member) & IS_FIELD != 0 {
        // The library checks access to a field itself.
        let field = link::lookup_field(env, named, name, descriptor)?;
        constrained.map_or(Ok(()), |caller| constraints::check_field(env, caller, field))?;
        fill_field(env, member, field, matches!(kind, ReferenceKind::PutField | ReferenceKind::PutStatic));
        return Ok(());
    }
    // `invoke`, `invokeExact` and the access modes have no code behind them.
    let is_invoker = link::is_signature_polymorphic(named, name)
        && link::linker(name, descriptor).is_none()
        && link::find_method(named, name, descriptor).is_some_and(|method| method.is_native());
    if name == "<clinit>" || named.is_primitive() || is_invoker {
        return Err(env.throw("java/lang/NoSuchMethodError", "method resolution failed"));
    }
    let (how, is_constrained) = (Use::of_handle(kind), constrained.is_some());
    let method = MethodReference { caller, is_constrained, named, name, descriptor, how }.link(env)?;
    fill_method(env, member, named, method, how == Use::InvokeSpecial)
}

fn field_of(env: &mut Env, member: Handle) -> Result<Link<Field>> {
    let class = member_name::CLAZZ
        .get(env, member)
        .filter(|_| member_name::FLAGS.get(env, member) & IS_FIELD != 0)
        .map(Handle::as_class);
    let field = class.and_then(|class| class.fields.get(member_name::FIELD_SLOT.get(env, member) as usize).copied());
    field.ok_or_else(|| env.throw("java/lang/InternalError", "mname not resolved"))
}

/// Fills in the class, name and type that a resolved member lacks.
fn expand(env: &mut Env, member: Handle) -> Result<()> {
    let (class, name, descriptor) =
        match member_name::METHOD.get(env, member).and_then(|name| resolved_method_name::TARGET.get(name.get())) {
            Some(method) => (method.holder, method.name, method.descriptor),
            None => field_of(env, member).map(|field| (field.holder, field.name, field.descriptor))?,
        };
    if member_name::CLAZZ.get(env, member).is_none() {
        member_name::CLAZZ.set(member, env.mirror(class));
    }
    if member_name::NAME.get(env, member).is_none() {
        member_name::NAME.set(member, env.symbol_string(name)?);
    }
    if member_name::TYPE.get(env, member).is_none() {
        member_name::TYPE.set(member, env.new_string_mutf8(&descriptor)?);
    }
    Ok(())
}

/// What the library's assertions check: an offset or a table index, and what it is in.
fn member_vm_info<'s>(env: &mut Env<'s>, member: Handle) -> Result<Handle<'s>> {
    let dispatches =
        matches!(reference_kind(env, member), Some(ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface));
    let (index, target) =
        match member_name::METHOD.get(env, member).and_then(|name| resolved_method_name::TARGET.get(name.get())) {
            Some(method) => (if dispatches { method.dispatch_index.into() } else { -1 }, Some(member)),
            None => (field_offset(env, member)?, member_name::CLAZZ.get(env, member)),
        };
    let index = env.boxed(Kind::Long, Value::Long(index))?;
    env.new_objects(&[index, target])
}

fn field_offset(env: &mut Env, member: Handle) -> Result<i64> {
    Ok(field_of(env, member)?.offset.into())
}

fn static_field_base<'s>(env: &mut Env<'s>, member: Handle) -> Result<Option<Handle<'s>>> {
    Ok(field_of(env, member)?.statics().get().map(|statics| env.handle(statics)))
}

fn set_target(env: &mut Env, site: Handle, target: Handle) {
    let changes = |env: &Env| call_site::TARGET.get(env, site) != Some(target);
    let broken = |env: &Env| changes(env).then(|| Dependency::CallSiteTarget(env.identity_hash(site)));
    dependencies::change(env, broken, |env| {
        call_site::CHANGES.set(site, call_site::CHANGES.get(env, site).saturating_add(changes(env).into()));
        call_site::TARGET.set(site, target);
    });
    fence(Ordering::SeqCst);
}
