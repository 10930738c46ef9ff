//! `jdk.internal.reflect.ConstantPool`, as far as annotations use it. Its `constantPoolOop` is the class.

use vm::meta::Constant;
use vm::{Class, Env, Handle, Link, Natives, Result, natives};

pub(crate) const NATIVES: Natives = natives!(
    "jdk/internal/reflect/ConstantPool",
    [
        ("getDoubleAt0", "(Ljava/lang/Object;I)D", double_at),
        ("getFloatAt0", "(Ljava/lang/Object;I)F", float_at),
        ("getIntAt0", "(Ljava/lang/Object;I)I", int_at),
        ("getLongAt0", "(Ljava/lang/Object;I)J", long_at),
        ("getSize0", "(Ljava/lang/Object;)I", |_: &mut Env, _: Handle, class: Link<Class>| class.pool.len() as i32),
        ("getUTF8At0", "(Ljava/lang/Object;I)Ljava/lang/String;", utf8_at),
    ]
);

fn constant<T>(env: &mut Env, class: Link<Class>, index: i32, pick: fn(Constant) -> Option<T>) -> Result<T> {
    let message = match u16::try_from(index) {
        Ok(index) if index != 0 && usize::from(index) < class.pool.len() => match pick(class.constant(index)) {
            Some(value) => return Ok(value),
            None => "Wrong type at constant pool index",
        },
        _ => "Constant pool index out of bounds",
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
    double_at: Double -> f64;
    float_at: Float -> f32;
    int_at: Integer -> i32;
    long_at: Long -> i64;
    symbol_at: Utf8 -> vm::Symbol;
}

fn utf8_at(env: &mut Env, this: Handle, class: Link<Class>, index: i32) -> Result<Handle> {
    let text = symbol_at(env, this, class, index)?;
    env.new_string_mutf8(&text)
}
