//! Makes `Field`, `Method`, `Constructor`, `Parameter` and `RecordComponent` objects, and finds what they stand for.

use classfile::descriptor;
use vm::meta::{ClassFlags, Constant, FieldFlags, List, RecordComponent};
use vm::{Class, Env, Field, Handle, JavaField, Link, Method, Natives, Result, Symbol, link, natives};

use super::{new_array_of, new_class_array};

pub(crate) const EXECUTABLE: Natives = natives!(
    "java/lang/reflect/Executable",
    [
        ("getParameters0", "()[Ljava/lang/reflect/Parameter;", parameters),
        ("getTypeAnnotationBytes0", "()[B", |env: &mut Env, this| {
            byte_array(env, method_of(env, this).info.annotations.types)
        }),
    ]
);

pub(crate) const FIELD: Natives = natives!(
    "java/lang/reflect/Field",
    [("getTypeAnnotationBytes0", "()[B", |env: &mut Env, this| byte_array(env, field_of(env, this).annotations.types)),]
);

const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";

/// The fields by which a reflective object names a member.
struct Position {
    class: JavaField<Option<Handle>>,
    slot: JavaField<i32>,
}

impl Position {
    const fn new(class: &'static str) -> Self {
        Self { class: JavaField::new(class, "clazz"), slot: JavaField::new(class, "slot") }
    }

    fn of(&self, env: &Env, object: Handle) -> (Link<Class>, usize) {
        (self.class.get(env, object).expect("a member has a class").as_class(), self.slot.get(env, object) as usize)
    }
}

/// What a `Field` stands for.
pub fn field_of(env: &Env, reflected: Handle) -> Link<Field> {
    static POSITION: Position = Position::new(FIELD.class);
    let (class, slot) = POSITION.of(env, reflected);
    class.fields[slot]
}

/// What a `Method` or a `Constructor` stands for.
pub fn method_of(env: &Env, reflected: Handle) -> Link<Method> {
    static POSITIONS: [Position; 2] = [Position::new(METHOD), Position::new(CONSTRUCTOR)];
    let (class, slot) = POSITIONS[usize::from(reflected.class().name == CONSTRUCTOR)].of(env, reflected);
    class.methods[slot]
}

/// The fields that the class file declares.
pub(crate) fn visible_fields(class: Link<Class>) -> impl Iterator<Item = Link<Field>> {
    class.fields.into_iter().copied().filter(|field| !field.flags.has(FieldFlags::INJECTED))
}

/// Whether not even `setAccessible` lets a program change the field.
pub(crate) fn is_trusted_final(field: Link<Field>) -> bool {
    field.is_final() && (field.is_static() || field.holder.flags.has(ClassFlags::HIDDEN | ClassFlags::RECORD))
}

/// Null if there are no bytes.
pub(crate) fn byte_array(env: &mut Env, bytes: List<u8>) -> Result<Option<Handle>> {
    (!bytes.is_empty()).then(|| env.new_primitive_array(&bytes)).transpose()
}

pub(crate) fn optional_string(env: &mut Env, text: Option<Symbol>) -> Result<Option<Handle>> {
    text.map(|text| env.new_string_mutf8(&text)).transpose()
}

fn mirror_of_descriptor(env: &mut Env, user: Link<Class>, descriptor: &[u8]) -> Result<Handle> {
    link::class_of_descriptor(env, user.loader, descriptor).map(|class| env.mirror(class))
}

/// Makes an object of a JDK class by storing into its fields, which is much quicker than interpreting a constructor.
macro_rules! object {
    ($env:ident, $class:expr, { $($field:literal: $type:ty = $value:expr),* $(,)? }) => {{
        let class = $env.initialized_class($class)?;
        let object = $env.allocate(class)?;
        $({
            static FIELD: JavaField<$type> = JavaField::new($class, $field);
            FIELD.set(object, $value);
        })*
        Ok(object)
    }};
}

type Object = Option<Handle>;

pub(crate) fn new_field(env: &mut Env, field: Link<Field>) -> Result<Handle> {
    object!(env, "java/lang/reflect/Field", {
        "clazz": Object = env.mirror(field.holder),
        "slot": i32 = field.slot.cast_signed(),
        "name": Object = env.symbol_string(field.name)?,
        "type": Object = mirror_of_descriptor(env, field.holder, &field.descriptor)?,
        "modifiers": i32 = field.access,
        "trustedFinal": bool = is_trusted_final(field),
        "signature": Object = optional_string(env, field.signature)?,
        "annotations": Object = byte_array(env, field.annotations.declaration)?,
    })
}

fn parameter_types(env: &mut Env, method: Link<Method>) -> Result<Handle> {
    let parameters = descriptor::parameters(method.descriptor.bytes());
    let types = parameters.map(|parameter| link::class_of_descriptor(env, method.holder.loader, parameter));
    let types = types.collect::<Result<Vec<_>>>()?;
    new_class_array(env, &types)
}

fn exception_types(env: &mut Env, method: Link<Method>) -> Result<Handle> {
    let types = method.info.exceptions.into_iter().map(|&index| link::resolve_class(env, method.holder, index));
    let types = types.collect::<Result<Vec<_>>>()?;
    new_class_array(env, &types)
}

pub(crate) fn new_method(env: &mut Env, method: Link<Method>) -> Result<Handle> {
    object!(env, METHOD, {
        "clazz": Object = env.mirror(method.holder),
        "slot": i32 = method.slot,
        "name": Object = env.symbol_string(method.name)?,
        "parameterTypes": Object = parameter_types(env, method)?,
        "returnType": Object = mirror_of_descriptor(env, method.holder, descriptor::return_type(&method.descriptor))?,
        "exceptionTypes": Object = exception_types(env, method)?,
        "modifiers": i32 = method.access,
        "signature": Object = optional_string(env, method.info.signature)?,
        "annotations": Object = byte_array(env, method.info.annotations.declaration)?,
        "parameterAnnotations": Object = byte_array(env, method.info.parameter_annotations)?,
        "annotationDefault": Object = byte_array(env, method.info.annotation_default)?,
    })
}

pub(crate) fn new_constructor(env: &mut Env, method: Link<Method>) -> Result<Handle> {
    object!(env, CONSTRUCTOR, {
        "clazz": Object = env.mirror(method.holder),
        "slot": i32 = method.slot,
        "parameterTypes": Object = parameter_types(env, method)?,
        "exceptionTypes": Object = exception_types(env, method)?,
        "modifiers": i32 = method.access,
        "signature": Object = optional_string(env, method.info.signature)?,
        "annotations": Object = byte_array(env, method.info.annotations.declaration)?,
        "parameterAnnotations": Object = byte_array(env, method.info.parameter_annotations)?,
    })
}

pub(crate) fn new_record_component(env: &mut Env, record: Link<Class>, component: &RecordComponent) -> Result<Handle> {
    let accessor = Symbol::existing([b"()", component.descriptor.bytes()].concat());
    let accessor = accessor.and_then(|descriptor| record.declared_method(component.name, descriptor));
    object!(env, "java/lang/reflect/RecordComponent", {
        "clazz": Object = env.mirror(record),
        "name": Object = env.symbol_string(component.name)?,
        "type": Object = mirror_of_descriptor(env, record, &component.descriptor)?,
        "accessor": Object = accessor.map(|accessor| new_method(env, accessor)).transpose()?,
        "signature": Object = component.signature.map(|text| env.symbol_string(text)).transpose()?,
        "annotations": Object = byte_array(env, component.annotations.declaration)?,
        "typeAnnotations": Object = byte_array(env, component.annotations.types)?,
    })
}

fn parameters(env: &mut Env, this: Handle) -> Result<Option<Handle>> {
    const PARAMETER: &str = "java/lang/reflect/Parameter";
    let method = method_of(env, this);
    if method.info.has_parameters == 0 {
        return Ok(None);
    }
    let (class, numbered) = (env.boot_class(PARAMETER)?, (0..).zip(method.info.parameters).collect::<Vec<(i32, _)>>());
    let array = new_array_of(env, class, &numbered, |env, &(index, parameter)| {
        let name = match method.holder.constant(parameter.name) {
            Constant::Utf8(name) => Some(name),
            _ if parameter.name == 0 => None,
            _ => return Err(env.throw("java/lang/IllegalArgumentException", "Wrong type at constant pool index")),
        };
        object!(env, PARAMETER, {
            "name": Object = optional_string(env, name)?,
            "modifiers": i32 = parameter.access,
            "executable": Object = this,
            "index": i32 = index,
        })
    });
    array.map(Some)
}
