//! Makes `Field`, `Method`, `Constructor`, `Parameter` and `RecordComponent` objects, and finds what they stand for.

use classfile::descriptor;
use classfile::renumber::Contents;
use vm::bindings::{JavaField, Object, constructor, field, method, parameter, record_component};
use vm::meta::{ClassFlags, Constant, FieldFlags, RecordComponent};
use vm::{Class, Env, Field, Handle, Link, Method, Natives, Result, Symbol, link, natives};

use super::annotations::raw;
use super::{new_array_of, new_class_array};

pub(crate) const EXECUTABLE: Natives = natives!(
    "java/lang/reflect/Executable",
    [
        ("getParameters0", "()[Ljava/lang/reflect/Parameter;", parameters),
        ("getTypeAnnotationBytes0", "()[B", |env: &mut Env<'s>, this| {
            let method = current_method(method_of(env, this));
            raw(env, method.constants, Contents::TypeAnnotations, method.info.annotations.types)
        }),
    ]
);

pub(crate) const FIELD: Natives = natives!(
    "java/lang/reflect/Field",
    [("getTypeAnnotationBytes0", "()[B", |env: &mut Env<'s>, this| {
        let (field, version) = current_field(field_of(env, this));
        raw(env, version, Contents::TypeAnnotations, field.annotations.types)
    }),]
);

/// The class and the slot by which a reflective object names a member.
fn position(env: &Env, reflected: Handle, class: JavaField<Object>, slot: JavaField<i32>) -> (Link<Class>, usize) {
    (class.get(env, reflected).expect("a member has a class").as_class(), slot.get(env, reflected) as usize)
}

/// What a `Field` stands for.
pub fn field_of(env: &Env, reflected: Handle) -> Link<Field> {
    let (class, slot) = position(env, reflected, field::CLAZZ, field::SLOT);
    class.fields[slot]
}

/// What a `Method` or a `Constructor` stands for.
pub fn method_of(env: &Env, reflected: Handle) -> Link<Method> {
    let (class, slot) = if constructor::CLASS.is(reflected.class()) {
        position(env, reflected, constructor::CLAZZ, constructor::SLOT)
    } else {
        position(env, reflected, method::CLAZZ, method::SLOT)
    };
    class.methods[slot]
}

/// The fields that the class file declares.
pub(crate) fn visible_fields(class: Link<Class>) -> impl Iterator<Item = Link<Field>> {
    class.fields.values().filter(|field| !field.flags.has(FieldFlags::INJECTED))
}

/// Whether not even `setAccessible` lets a program change the field.
pub(crate) fn is_trusted_final(field: Link<Field>) -> bool {
    field.is_final() && (field.is_static() || field.holder.flags.has(ClassFlags::HIDDEN | ClassFlags::RECORD))
}

/// The member as the current version of its class declares it, and that version.
fn current_field(field: Link<Field>) -> (Link<Field>, Link<Class>) {
    let version = field.holder.current();
    (version.fields[field.slot as usize], version)
}

fn current_method(method: Link<Method>) -> Link<Method> {
    let version = method.holder.current();
    let is_listed = || method.holder.methods.get(usize::from(method.slot)) == Some(&method.original());
    if version != method.holder && is_listed() { version.methods[usize::from(method.slot)] } else { method }
}

pub(crate) fn optional_string<'s>(env: &mut Env<'s>, text: Option<Symbol>) -> Result<Option<Handle<'s>>> {
    text.map(|text| env.new_string_mutf8(&text)).transpose()
}

fn mirror_of_descriptor<'s>(env: &mut Env<'s>, user: Link<Class>, descriptor: &[u8]) -> Result<Handle<'s>> {
    link::class_of_descriptor(env, user.loader, descriptor).map(|class| env.mirror(class))
}

/// Makes an object of a JDK class by storing into its fields, which is much quicker than interpreting a constructor.
macro_rules! object {
    ($env:ident, $class:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        let class = $class::CLASS.initialize($env)?;
        let object = $env.allocate(class)?;
        $($class::$field.set(object, $value);)*
        Ok(object)
    }};
}

pub fn new_field<'s>(env: &mut Env<'s>, field: Link<Field>) -> Result<Handle<'s>> {
    let (field, version) = current_field(field);
    object!(
        env,
        field {
            CLAZZ: env.mirror(field.holder),
            SLOT: field.slot.cast_signed(),
            NAME: env.symbol_string(field.name)?,
            TYPE: mirror_of_descriptor(env, field.holder, &field.descriptor)?,
            MODIFIERS: field.access,
            TRUSTED_FINAL: is_trusted_final(field),
            SIGNATURE: optional_string(env, field.signature)?,
            ANNOTATIONS: raw(env, version, Contents::Annotations, field.annotations.declaration)?,
        }
    )
}

fn parameter_types<'s>(env: &mut Env<'s>, method: Link<Method>) -> Result<Handle<'s>> {
    let parameters = descriptor::parameters(method.descriptor.bytes());
    let types = parameters.map(|parameter| link::class_of_descriptor(env, method.holder.loader, parameter));
    let types = types.collect::<Result<Vec<_>>>()?;
    new_class_array(env, &types)
}

fn exception_types<'s>(env: &mut Env<'s>, method: Link<Method>) -> Result<Handle<'s>> {
    let types = method.info.exceptions.into_iter().map(|&index| link::resolve_class(env, method.constants, index));
    let types = types.collect::<Result<Vec<_>>>()?;
    new_class_array(env, &types)
}

pub fn new_method<'s>(env: &mut Env<'s>, method: Link<Method>) -> Result<Handle<'s>> {
    let method = current_method(method);
    object!(
        env,
        method {
            CLAZZ: env.mirror(method.holder),
            SLOT: method.slot,
            NAME: env.symbol_string(method.name)?,
            PARAMETER_TYPES: parameter_types(env, method)?,
            RETURN_TYPE: mirror_of_descriptor(env, method.holder, descriptor::return_type(&method.descriptor))?,
            EXCEPTION_TYPES: exception_types(env, method)?,
            MODIFIERS: method.access,
            SIGNATURE: optional_string(env, method.info.signature)?,
            ANNOTATIONS: raw(env, method.constants, Contents::Annotations, method.info.annotations.declaration)?,
            PARAMETER_ANNOTATIONS: raw(
                env,
                method.constants,
                Contents::ParameterAnnotations,
                method.info.parameter_annotations
            )?,
            ANNOTATION_DEFAULT: raw(
                env,
                method.constants,
                Contents::AnnotationDefault,
                method.info.annotation_default
            )?,
        }
    )
}

pub fn new_constructor<'s>(env: &mut Env<'s>, method: Link<Method>) -> Result<Handle<'s>> {
    let method = current_method(method);
    object!(
        env,
        constructor {
            CLAZZ: env.mirror(method.holder),
            SLOT: method.slot,
            PARAMETER_TYPES: parameter_types(env, method)?,
            EXCEPTION_TYPES: exception_types(env, method)?,
            MODIFIERS: method.access,
            SIGNATURE: optional_string(env, method.info.signature)?,
            ANNOTATIONS: raw(env, method.constants, Contents::Annotations, method.info.annotations.declaration)?,
            PARAMETER_ANNOTATIONS: raw(
                env,
                method.constants,
                Contents::ParameterAnnotations,
                method.info.parameter_annotations
            )?,
        }
    )
}

pub(crate) fn new_record_component<'s>(
    env: &mut Env<'s>,
    version: Link<Class>,
    component: &RecordComponent,
) -> Result<Handle<'s>> {
    let record = version.this;
    let accessor = Symbol::existing([b"()", component.descriptor.bytes()].concat());
    let accessor = accessor.and_then(|descriptor| record.declared_method(component.name, descriptor));
    object!(
        env,
        record_component {
            CLAZZ: env.mirror(record),
            NAME: env.symbol_string(component.name)?,
            TYPE: mirror_of_descriptor(env, record, &component.descriptor)?,
            ACCESSOR: accessor.map(|accessor| new_method(env, accessor)).transpose()?,
            SIGNATURE: component.signature.map(|text| env.symbol_string(text)).transpose()?,
            ANNOTATIONS: raw(env, version, Contents::Annotations, component.annotations.declaration)?,
            TYPE_ANNOTATIONS: raw(env, version, Contents::TypeAnnotations, component.annotations.types)?,
        }
    )
}

fn parameters<'s>(env: &mut Env<'s>, this: Handle) -> Result<Option<Handle<'s>>> {
    let method = current_method(method_of(env, this));
    if method.info.has_parameters == 0 {
        return Ok(None);
    }
    let (class, numbered) =
        (parameter::CLASS.load(env)?, (0..).zip(&method.info.parameters).collect::<Vec<(i32, _)>>());
    let array = new_array_of(env, class, &numbered, |env, &(index, parameter)| {
        let name = match method.constants.constant(parameter.name) {
            Constant::Utf8(name) => Some(name),
            _ if parameter.name == 0 => None,
            _ => return Err(env.throw("java/lang/IllegalArgumentException", "Wrong type at constant pool index")),
        };
        object!(
            env,
            parameter {
                NAME: optional_string(env, name)?,
                MODIFIERS: parameter.access,
                EXECUTABLE: this,
                INDEX: index,
            }
        )
    });
    array.map(Some)
}
