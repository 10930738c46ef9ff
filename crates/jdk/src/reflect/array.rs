//! `java.lang.reflect.Array`.
#![expect(unsafe_code, reason = "reads and writes elements of any type")]

use classfile::descriptor;
use vm::{Class, Env, Handle, JavaType, Kind, Link, Natives, Result, Throw, Value, natives};

use super::widen;

macro_rules! table {
    ($($name:literal $letter:literal $type:ty),*; $($rest:tt)*) => {
        natives!("java/lang/reflect/Array", [
            $(
                (concat!("get", $name), concat!("(Ljava/lang/Object;I)", $letter), get_primitive::<$type>),
                (concat!("set", $name), concat!("(Ljava/lang/Object;I", $letter, ")V"), set_primitive::<$type>),
            )*
            $($rest)*
        ])
    };
}

pub(crate) const NATIVES: Natives = table! {
    "Boolean" "Z" bool, "Byte" "B" i8, "Char" "C" u16, "Short" "S" i16, "Int" "I" i32, "Long" "J" i64,
    "Float" "F" f32, "Double" "D" f64;
    ("get", "(Ljava/lang/Object;I)Ljava/lang/Object;", get),
    ("getLength", "(Ljava/lang/Object;)I", get_length),
    ("multiNewArray", "(Ljava/lang/Class;[I)Ljava/lang/Object;", multi_new_array),
    ("newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;", new_array),
    ("set", "(Ljava/lang/Object;ILjava/lang/Object;)V", set),
};

/// JVMS 4.3.2.
const MAX_DIMENSIONS: usize = 255;

fn illegal(env: &mut Env, message: &str) -> Throw {
    env.throw("java/lang/IllegalArgumentException", message)
}

fn component(env: &mut Env, array: Handle) -> Result<Link<Class>> {
    array.class().component.ok_or_else(|| illegal(env, "Argument is not an array"))
}

fn primitive_kind(env: &mut Env, array: Handle) -> Result<Kind> {
    match component(env, array)?.kind {
        Kind::Reference => Err(illegal(env, "Argument is not an array of primitive type")),
        kind => Ok(kind),
    }
}

/// The result goes stale at the next safepoint.
fn element(env: &mut Env, array: Handle, index: i32) -> Result<*mut u8> {
    match usize::try_from(index) {
        Ok(index) if index < array.length() => {
            Ok(array.data().wrapping_add(index << array.class().shape.element_shift))
        }
        _ => Err(env.throw_bare("java/lang/ArrayIndexOutOfBoundsException")),
    }
}

fn read<'s>(env: &mut Env<'s>, array: Handle, kind: Kind, index: i32) -> Result<Value<'s>> {
    let address = element(env, array, index)?;
    // SAFETY: the element is of this kind.
    Ok(unsafe { env.read(kind, address) })
}

fn write(env: &mut Env, array: Handle, index: i32, given: Kind, value: Value) -> Result<()> {
    let (kind, address) = (component(env, array)?.kind, element(env, array, index)?);
    let value = widen(given, value, kind).ok_or_else(|| illegal(env, "argument type mismatch"))?;
    // SAFETY: the element is of this kind, and there was no safepoint since its address was taken.
    unsafe { Env::write(kind, address, value) };
    Ok(())
}

fn get_length(env: &mut Env, array: Handle) -> Result<i32> {
    component(env, array).map(|_| array.length() as i32)
}

fn get<'s>(env: &mut Env<'s>, array: Handle, index: i32) -> Result<Option<Handle<'s>>> {
    let kind = component(env, array)?.kind;
    let value = read(env, array, kind, index)?;
    env.boxed(kind, value)
}

fn get_primitive<'s, T: JavaType<'s>>(env: &mut Env<'s>, array: Handle, index: i32) -> Result<Value<'s>> {
    let kind = primitive_kind(env, array)?;
    widen(kind, read(env, array, kind, index)?, T::KIND).ok_or_else(|| illegal(env, "argument type mismatch"))
}

fn set(env: &mut Env, array: Handle, index: i32, value: Option<Handle>) -> Result<()> {
    let component = component(env, array)?;
    if component.is_primitive() {
        let boxed = value.ok_or_else(|| env.throw_bare("java/lang/IllegalArgumentException"))?;
        let (kind, value) = env.unboxed(boxed).unwrap_or((Kind::Reference, boxed.into()));
        return write(env, array, index, kind, value);
    }
    element(env, array, index)?;
    if value.is_some_and(|value| !value.is_instance_of(component)) {
        return Err(illegal(env, "array element type mismatch"));
    }
    env.set_element(array, index as usize, value);
    Ok(())
}

fn set_primitive<'s, T: JavaType<'s> + Into<Value<'s>>>(
    env: &mut Env<'s>,
    array: Handle,
    index: i32,
    value: T,
) -> Result<()> {
    primitive_kind(env, array)?;
    write(env, array, index, T::KIND, value.into())
}

fn array_class(env: &mut Env, component: Link<Class>, dimensions: usize) -> Result<Link<Class>> {
    if component.kind == Kind::Void || descriptor::dimensions(&component.name) + dimensions > MAX_DIMENSIONS {
        return Err(env.throw_bare("java/lang/IllegalArgumentException"));
    }
    (0..dimensions).try_fold(component, |class, _| env.array_class(class))
}

fn new_array<'s>(env: &mut Env<'s>, component: Link<Class>, length: i32) -> Result<Handle<'s>> {
    let length = env.array_length(length)?;
    let class = array_class(env, component, 1)?;
    env.new_array(class, length)
}

fn multi_new_array<'s>(env: &mut Env<'s>, component: Link<Class>, lengths: Handle) -> Result<Handle<'s>> {
    let lengths = env.elements::<i32>(lengths).to_vec();
    if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
        return Err(illegal(env, "Wrong number of dimensions"));
    }
    let class = array_class(env, component, lengths.len())?;
    env.new_multi_array(class, &lengths)
}
