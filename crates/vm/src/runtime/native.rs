//! Native methods: how arguments and results cross into Rust.

use crate::meta::MethodFlags;
use crate::{Class, Env, Handle, Kind, Link, Method, Native, Result, Value, Values};

/// Builds a [`Natives`]: `natives!("java/lang/Object", [("hashCode", "()I", hash_code)])`.
///
/// A function takes `&mut Env`, then the receiver unless the method is static, then the parameters, each as an
/// [`Argument`]. It may leave out the last ones. It returns a [`Returned`]. A closure that returns a handle takes
/// `&mut Env<'s>`, where `'s` is the call's scope.
#[macro_export]
macro_rules! natives {
    ($class:expr, [$(($name:expr, $descriptor:expr, $function:expr $(,)?)),* $(,)?] $(,)?) => {
        $crate::Natives {
            class: $class,
            methods: &[$($crate::Native {
                name: $name,
                descriptor: $descriptor,
                call: {
                    #[allow(clippy::needless_lifetimes, reason = "a closure may name it")]
                    fn call<'s>(env: &mut $crate::Env<'s>, method: $crate::Link<$crate::Method>) -> $crate::Result<u64> {
                        $crate::NativeFn::call_native($function, env, Some(method))
                    }
                    call
                },
            }),*],
        }
    };
}

/// For `registerNatives`, `initIDs` and the like.
pub fn nothing(_: &mut Env) {}

/// A parameter of a native function. `Handle` and `Link<Class>` (a `java.lang.Class`) refuse null with a
/// `NullPointerException`.
pub trait Argument<'s>: Sized {
    const KIND: Kind;

    /// `None` stands for a null that is not allowed.
    fn from_bits(env: &Env<'s>, bits: u64) -> Option<Self>;
}

/// What a native function may return: a primitive, an object, a class (as its mirror), a `String`, or a `Result` of
/// one.
pub trait Returned {
    fn into_bits(self, env: &mut Env) -> Result<u64>;
}

macro_rules! conversions {
    ($($type:ty: $kind:ident, |$env:pat_param, $bits:ident| $from:expr;)*) => {
        $(impl<'s> Argument<'s> for $type {
            const KIND: Kind = Kind::$kind;

            #[inline]
            fn from_bits($env: &Env<'s>, $bits: u64) -> Option<Self> {
                $from
            }
        }

        #[allow(clippy::extra_unused_lifetimes, reason = "only handles have one")]
        impl<'s> Returned for $type {
            #[inline]
            fn into_bits(self, _: &mut Env) -> Result<u64> {
                Ok(Value::from(self).bits())
            }
        })*
    };
}

conversions! {
    bool: Boolean, |_, bits| Some(bits as u8 != 0);
    i8: Byte, |_, bits| Some(bits as i8);
    u16: Char, |_, bits| Some(bits as u16);
    i16: Short, |_, bits| Some(bits as i16);
    i32: Int, |_, bits| Some(bits as i32);
    i64: Long, |_, bits| Some(bits as i64);
    f32: Float, |_, bits| Some(f32::from_bits(bits as u32));
    f64: Double, |_, bits| Some(f64::from_bits(bits));
    Handle<'s>: Reference, |env, bits| env.nullable(bits as u32);
    Option<Handle<'s>>: Reference, |env, bits| Some(env.nullable(bits as u32));
}

impl Argument<'_> for Link<Class> {
    const KIND: Kind = Kind::Reference;

    #[inline]
    fn from_bits(env: &Env, bits: u64) -> Option<Self> {
        // The handle keeps the class loaded.
        env.nullable(bits as u32).map(Handle::as_class)
    }
}

impl Argument<'_> for Option<Link<Class>> {
    const KIND: Kind = Kind::Reference;

    fn from_bits(env: &Env, bits: u64) -> Option<Self> {
        Some(Argument::from_bits(env, bits))
    }
}

impl Returned for () {
    #[inline]
    fn into_bits(self, _: &mut Env) -> Result<u64> {
        Ok(0)
    }
}

impl Returned for Value<'_> {
    fn into_bits(self, _: &mut Env) -> Result<u64> {
        Ok(self.bits())
    }
}

impl Returned for Link<Class> {
    #[inline]
    fn into_bits(self, env: &mut Env) -> Result<u64> {
        env.mirror(self).into_bits(env)
    }
}

impl Returned for Option<Link<Class>> {
    fn into_bits(self, env: &mut Env) -> Result<u64> {
        self.map_or(Ok(0), |class| class.into_bits(env))
    }
}

impl Returned for String {
    fn into_bits(self, env: &mut Env) -> Result<u64> {
        env.new_string(&self).into_bits(env)
    }
}

impl Returned for Option<String> {
    fn into_bits(self, env: &mut Env) -> Result<u64> {
        self.map_or(Ok(0), |text| text.into_bits(env))
    }
}

impl<T: Returned> Returned for Result<T> {
    #[inline]
    fn into_bits(self, env: &mut Env) -> Result<u64> {
        self?.into_bits(env)
    }
}

/// A function that [`natives!`] accepts.
pub trait NativeFn<'s, Arguments> {
    /// Debug builds check the function's parameters against those of `method`.
    fn call_native(self, env: &mut Env<'s>, method: Option<Link<Method>>) -> Result<u64>;
}

fn takes(method: Link<Method>, kinds: &[Kind]) -> bool {
    kinds.len() <= method.arguments().len() && method.arguments().zip(kinds).all(|(declared, &kind)| declared == kind)
}

macro_rules! native_fn {
    ($($type:ident $index:literal)*) => {
        impl<'s, Function, Out: Returned, $($type: Argument<'s>),*> NativeFn<'s, ($($type,)*)> for Function
        where
            Function: FnOnce(&mut Env<'s>, $($type),*) -> Out,
        {
            #[inline]
            #[allow(non_snake_case, irrefutable_let_patterns, reason = "the types name the arguments, if any")]
            fn call_native(self, env: &mut Env<'s>, method: Option<Link<Method>>) -> Result<u64> {
                if let (true, Some(method)) = (cfg!(debug_assertions), method) {
                    assert!(takes(method, &[$($type::KIND),*]), "the native for {method} has other parameters");
                }
                let ($(Some($type),)*) = ($($type::from_bits(env, env.thread().argument($index)),)*) else {
                    return Err(env.throw_null_pointer());
                };
                self(env, $($type),*).into_bits(env)
            }
        }
    };
}

native_fn!();
native_fn!(A 0);
native_fn!(A 0 B 1);
native_fn!(A 0 B 1 C 2);
native_fn!(A 0 B 1 C 2 D 3);
native_fn!(A 0 B 1 C 2 D 3 E 4);
native_fn!(A 0 B 1 C 2 D 3 E 4 F 5);
native_fn!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
native_fn!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
native_fn!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8);
native_fn!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);
native_fn!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10);
native_fn!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);

/// Runs a method that has no code of its own. Its arguments are still in the thread.
#[inline]
pub(crate) fn call(env: &mut Env, method: Link<Method>) -> Result<u64> {
    if let Some(observer) = env.observer() {
        super::observe::show_native(env, &*observer, method)?;
    }
    match method.native() {
        Some(position) => (Native::at(position).call)(env, method),
        None => call_unbound(env, method),
    }
}

#[cold]
fn call_unbound(env: &mut Env, method: Link<Method>) -> Result<u64> {
    let values =
        method.arguments().enumerate().map(|(at, kind)| Value::from_bits(env, kind, env.thread().argument(at)));
    let arguments: Values = values.collect();
    if method.is_abstract() || method.flags.has(MethodFlags::OVERPASS) {
        return crate::link::complete_call(env, method, &arguments).map(Value::bits);
    }
    match env.isolate().config.library.call_foreign(env, method, &arguments) {
        Some(outcome) => outcome.map(Value::bits),
        None => Err(env.throw("java/lang/UnsatisfiedLinkError", format!("'{}'", method.external_name()))),
    }
}
