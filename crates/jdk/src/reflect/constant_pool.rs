//! `jdk.internal.reflect.ConstantPool`, for annotations and for libraries that look into lambdas. Its
//! `constantPoolOop` is the class.

use vm::meta::{Constant, MemberRef};
use vm::{Class, Env, Handle, Known, Link, Natives, Result, Symbol, link, natives};

use super::{new_array_of, new_constructor, new_field, new_method};

pub(crate) const NATIVES: Natives = natives!(
    "jdk/internal/reflect/ConstantPool",
    [
        ("getClassAt0", "(Ljava/lang/Object;I)Ljava/lang/Class;", class_at),
        ("getClassAtIfLoaded0", "(Ljava/lang/Object;I)Ljava/lang/Class;", class_at_if_loaded),
        ("getClassRefIndexAt0", "(Ljava/lang/Object;I)I", class_index_at),
        ("getDoubleAt0", "(Ljava/lang/Object;I)D", double_at),
        ("getFieldAt0", "(Ljava/lang/Object;I)Ljava/lang/reflect/Field;", field_at),
        ("getFieldAtIfLoaded0", "(Ljava/lang/Object;I)Ljava/lang/reflect/Field;", field_at_if_loaded),
        ("getFloatAt0", "(Ljava/lang/Object;I)F", float_at),
        ("getIntAt0", "(Ljava/lang/Object;I)I", int_at),
        ("getLongAt0", "(Ljava/lang/Object;I)J", long_at),
        ("getMemberRefInfoAt0", "(Ljava/lang/Object;I)[Ljava/lang/String;", member_names_at),
        ("getMethodAt0", "(Ljava/lang/Object;I)Ljava/lang/reflect/Member;", method_at),
        ("getMethodAtIfLoaded0", "(Ljava/lang/Object;I)Ljava/lang/reflect/Member;", method_at_if_loaded),
        ("getSize0", "(Ljava/lang/Object;)I", |_: &mut Env, _: Handle, class: Link<Class>| class.constant_count()
            as i32),
        ("getStringAt0", "(Ljava/lang/Object;I)Ljava/lang/String;", string_at),
        ("getTagAt0", "(Ljava/lang/Object;I)B", tag_at),
        ("getUTF8At0", "(Ljava/lang/Object;I)Ljava/lang/String;", utf8_at),
    ]
);

fn constant<T>(env: &mut Env, class: Link<Class>, index: i32, pick: fn(Constant) -> Option<T>) -> Result<T> {
    let found = u16::try_from(index).ok().and_then(|index| match usize::from(index) < class.constant_count() {
        true => Some(class.constant(index)),
        false => super::annotations::added_constant(class, index.into()),
    });
    let message = match found.map(pick) {
        Some(Some(value)) => return Ok(value),
        Some(None) => "Wrong type at constant pool index",
        None => "Constant pool index out of bounds",
    };
    Err(env.throw("java/lang/IllegalArgumentException", message))
}

macro_rules! getters {
    ($($name:ident: $variant:ident -> $type:ty;)*) => {
        $(fn $name(env: &mut Env, _: Handle, class: Link<Class>, index: i32) -> Result<$type> {
            constant(env, class, index, |found| if let Constant::$variant(value) = found { Some(value) } else { None })
        })*
    };
}

getters! {
    class_name_at: Class -> Symbol;
    double_at: Double -> f64;
    float_at: Float -> f32;
    int_at: Integer -> i32;
    long_at: Long -> i64;
    text_at: String -> Symbol;
    symbol_at: Utf8 -> Symbol;
}

fn utf8_at<'s>(env: &mut Env<'s>, this: Handle, class: Link<Class>, index: i32) -> Result<Handle<'s>> {
    let text = symbol_at(env, this, class, index)?;
    env.new_string_mutf8(&text)
}

fn string_at<'s>(env: &mut Env<'s>, this: Handle, class: Link<Class>, index: i32) -> Result<Handle<'s>> {
    let text = text_at(env, this, class, index)?;
    env.symbol_string(text)
}

fn class_at(env: &mut Env, this: Handle, class: Link<Class>, index: i32) -> Result<Link<Class>> {
    class_name_at(env, this, class, index)?;
    link::resolve_class(env, class, index as u16)
}

fn as_method(constant: Constant) -> Option<MemberRef> {
    if let Constant::Method(member) | Constant::InterfaceMethod(member) = constant { Some(member) } else { None }
}

fn as_field(constant: Constant) -> Option<MemberRef> {
    if let Constant::Field(member) = constant { Some(member) } else { None }
}

fn as_member(constant: Constant) -> Option<MemberRef> {
    as_field(constant).or(as_method(constant))
}

fn tag_at(env: &mut Env, _: Handle, class: Link<Class>, index: i32) -> Result<i8> {
    /// Only texts lie beyond the pool proper.
    const UTF8: i8 = 1;
    constant(env, class, index, Some).map(|_| class.pool.get(index as usize).map_or(UTF8, |entry| entry.tag as i8))
}

fn class_at_if_loaded(env: &mut Env, this: Handle, class: Link<Class>, index: i32) -> Result<Option<Link<Class>>> {
    let name = class_name_at(env, this, class, index)?;
    Ok(class.resolved[index as usize].class().or_else(|| class.loader.find(name)))
}

fn class_index_at(env: &mut Env, _: Handle, class: Link<Class>, index: i32) -> Result<i32> {
    constant(env, class, index, as_member).map(|member| member.class.into())
}

fn member_names_at<'s>(env: &mut Env<'s>, this: Handle, class: Link<Class>, index: i32) -> Result<Handle<'s>> {
    let member = constant(env, class, index, as_member)?;
    let names = [class_name_at(env, this, class, member.class.into())?, member.name, member.descriptor];
    new_array_of(env, Known::String.class(), &names, |env, name| env.new_string_mutf8(name))
}

fn method_at<'s>(env: &mut Env<'s>, _: Handle, class: Link<Class>, index: i32) -> Result<Handle<'s>> {
    let member = constant(env, class, index, as_method)?;
    let named = link::resolve_class(env, class, member.class)?;
    match link::find_method(named, member.name, member.descriptor) {
        Some(method) if method.is_constructor() => new_constructor(env, method),
        Some(method) => new_method(env, method),
        None => Err(env.throw("java/lang/RuntimeException", "Unable to look up method in target class")),
    }
}

fn field_at<'s>(env: &mut Env<'s>, _: Handle, class: Link<Class>, index: i32) -> Result<Handle<'s>> {
    let member = constant(env, class, index, as_field)?;
    let named = link::resolve_class(env, class, member.class)?;
    match link::find_field(named, member.name, member.descriptor) {
        Some(field) => new_field(env, field),
        None => Err(env.throw("java/lang/RuntimeException", "Unable to look up field in target class")),
    }
}

fn method_at_if_loaded<'s>(
    env: &mut Env<'s>,
    this: Handle,
    class: Link<Class>,
    index: i32,
) -> Result<Option<Handle<'s>>> {
    let named = constant(env, class, index, as_method)?.class.into();
    class_at_if_loaded(env, this, class, named)?.map(|_| method_at(env, this, class, index)).transpose()
}

fn field_at_if_loaded<'s>(
    env: &mut Env<'s>,
    this: Handle,
    class: Link<Class>,
    index: i32,
) -> Result<Option<Handle<'s>>> {
    let named = constant(env, class, index, as_field)?.class.into();
    class_at_if_loaded(env, this, class, named)?.map(|_| field_at(env, this, class, index)).transpose()
}
