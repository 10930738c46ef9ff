//! The Java Native Interface, for libraries that programs load.
//!
//! [`binding`] finds and calls a library's functions. They call back through the tables in [`table`], whose entries are
//! in the other modules, grouped as in the specification. Each entry does its work inside [`enter`].
//! The JDK's own libraries also call its [`utilities`](mod@utilities).
//!
//! The specification leaves the outcome undefined if C passes a stale reference, a wrong id or a bad pointer. Every
//! `unsafe` block here rests on C not doing so, and an assertion that fails ends the process.
#![expect(unsafe_code, reason = "C passes raw pointers")]

mod arrays;
mod binding;
mod calls;
mod classes;
mod exceptions;
mod fields;
mod invocation;
mod objects;
mod references;
mod strings;
mod table;
mod utilities;

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

pub use self::binding::set_native_prefixes;
pub use self::invocation::{interfaces as jni_interfaces, is_supported as is_jni_version};
pub(crate) use binding::{call_foreign, call_in, end_call, env_address, on_load, on_unload, unbind_natives};
pub(crate) use utilities::utilities;
use vm::{Direction, Env, Handle, Kind, Persistent, Result, Value};

use self::references::Reference;
use crate::foreign::crossing::{Excursion, call_back};

const OK: i32 = 0;
const FAILED: i32 = -1;

/// A `JNIEnv *` or a `JavaVM *`. Neither holds more than its table: a thread's state is its [`Excursion`].
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Interface(NonNull<Option<&'static usize>>);

/// A C string in modified UTF-8.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Text(*const c_char);

impl Text {
    fn nullable(&self) -> Option<&[u8]> {
        // SAFETY: see the module.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    fn bytes(&self) -> &[u8] {
        self.nullable().unwrap_or_default()
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&classfile::mutf8::to_str(self.bytes()))
    }
}

/// The C type for a kind of Java value.
trait CType: Copy {
    const KIND: Kind;

    fn to_value<'s>(self, env: &Env<'s>) -> Value<'s>;

    /// From [`Value::bits`], with no safepoint since.
    fn from_bits(env: &Env<'static>, excursion: &mut Excursion, bits: u64) -> Self;
}

macro_rules! c_types {
    ($($type:ty: $kind:ident, |$value:pat_param| $to:expr, |$bits:pat_param| $from:expr;)*) => {$(
        impl CType for $type {
            const KIND: Kind = Kind::$kind;

            fn to_value<'s>(self, _: &Env<'s>) -> Value<'s> {
                let $value = self;
                $to
            }

            fn from_bits(_: &Env, _: &mut Excursion, $bits: u64) -> Self {
                $from
            }
        }
    )*};
}

c_types! {
    (): Void, |()| Value::Void, |_| ();
    u8: Boolean, |value| (value != 0).into(), |bits| bits as u8;
    i8: Byte, |value| value.into(), |bits| bits as i8;
    u16: Char, |value| value.into(), |bits| bits as u16;
    i16: Short, |value| value.into(), |bits| bits as i16;
    i32: Int, |value| value.into(), |bits| bits as i32;
    i64: Long, |value| value.into(), |bits| bits as i64;
    f32: Float, |value| value.into(), |bits| f32::from_bits(bits as u32);
    f64: Double, |value| value.into(), |bits| f64::from_bits(bits);
}

/// A pointer or an id that a function returns.
type Word = i64;

/// Runs a function's body on the heap. If that throws, the exception becomes pending and C gets zero or null.
fn enter_value<T: CType>(body: impl for<'s> FnOnce(&mut Env<'s>) -> Result<Value<'s>>) -> T {
    call_back(|env, excursion| {
        let bits = env.scope(|env| match body(env) {
            Ok(result) => result.bits(),
            Err(throw) => {
                excursion.exception = Some(Persistent::new(env.catch(throw)));
                0
            }
        });
        T::from_bits(env, excursion, bits)
    })
}

/// [`enter_value`] for a function that returns an object.
fn enter_object(body: impl for<'s> FnOnce(&mut Env<'s>) -> Result<Handle<'s>>) -> Reference {
    enter_value(|env| body(env).map(Value::from))
}

/// [`enter_value`] for a function that returns an object or null.
fn enter_nullable(body: impl for<'s> FnOnce(&mut Env<'s>) -> Result<Option<Handle<'s>>>) -> Reference {
    enter_value(|env| body(env).map(Value::from))
}

/// [`enter_value`] for a function that returns a primitive.
fn enter<T: CType, R: Into<Value<'static>>>(body: impl FnOnce(&mut Env) -> Result<R>) -> T {
    enter_value(|env| body(env).map(Into::into))
}

/// [`enter`] for a function that returns nothing.
fn perform(body: impl FnOnce(&mut Env) -> Result<()>) {
    enter(|env| body(env).map(|()| Value::Void))
}

/// [`enter`] for a function that returns whether it worked.
fn status(body: impl FnOnce(&mut Env) -> Result<()>) -> i32 {
    if enter::<u8, _>(|env| body(env).map(|()| true)) == 0 { FAILED } else { OK }
}

/// Answers an `isCopy` parameter.
fn tell(is_copy: Option<&mut u8>, answer: bool) {
    is_copy.into_iter().for_each(|is_copy| *is_copy = answer.into());
}

/// Memory that C keeps until it calls [`release_copy`], with a zero after the last element.
fn lend_copy<Source, T: Copy + Default>(
    env: &mut Env,
    source: Source,
    elements: impl for<'a> Fn(&'a Env, &'a Source) -> &'a [T],
) -> Result<Word> {
    let bytes = size_of_val(elements(env, &source));
    // SAFETY: any size is allowed.
    let copy = unsafe { libc::malloc(bytes + size_of::<T>()) }.cast::<u8>();
    if copy.is_null() {
        return Err(env.throw_bare("java/lang/OutOfMemoryError"));
    }
    env.in_pieces(bytes, Direction::Ascending, |env, piece| {
        let from = elements(env, &source).as_ptr().cast::<u8>();
        // SAFETY: the piece is within the elements and the block.
        unsafe { copy.add(piece.start).copy_from(from.add(piece.start), piece.len()) };
        Ok(())
    })?;
    // SAFETY: the block has room for one more element.
    unsafe { copy.add(bytes).cast::<T>().write(T::default()) };
    Ok(copy.expose_provenance() as Word)
}

extern "C" fn release_copy(_: Interface, _: Reference, copy: *mut libc::c_void) {
    // SAFETY: `lend_copy` allocated it.
    unsafe { libc::free(copy) }
}
