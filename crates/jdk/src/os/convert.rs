//! The types that these natives take as arguments, and the platform's strings.

use std::ffi::CString;

use vm::bindings::{file_descriptor, string};
use vm::{Argument, Env, Handle, Kind, Result, Returned};

use crate::sys::locale::{ASCII, Locales, UTF_8};
use crate::sys::{Fd, Pointer, path};

/// A `java.io.FileDescriptor`, as its number.
pub(super) struct Descriptor(pub(super) Fd);

impl Argument<'_> for Descriptor {
    const KIND: Kind = Kind::Reference;

    fn from_bits(env: &Env, bits: u64) -> Option<Self> {
        Some(Self(Fd(file_descriptor::FD.get(env, env.nullable(bits as u32)?))))
    }
}

impl Argument<'_> for Fd {
    const KIND: Kind = Kind::Int;

    fn from_bits(_: &Env, bits: u64) -> Option<Self> {
        Some(Self(bits as i32))
    }
}

impl Returned for Fd {
    fn into_bits(self, env: &mut Env) -> Result<u64> {
        self.0.into_bits(env)
    }
}

impl Argument<'_> for Pointer {
    const KIND: Kind = Kind::Long;

    #[expect(unsafe_code, reason = "the one place where a number becomes a pointer")]
    fn from_bits(_: &Env, bits: u64) -> Option<Self> {
        // SAFETY: these are the bits of an argument to one of the class library's natives.
        Some(unsafe { Self::new(bits) })
    }
}

/// The result of a native whose `byte[]` may be null.
pub(super) fn nullable_bytes<'s>(env: &mut Env<'s>, bytes: Option<Vec<u8>>) -> Result<Option<Handle<'s>>> {
    bytes.map(|bytes| env.new_primitive_array(&bytes)).transpose()
}

/// An array of the boot loader's class `component`, with an element made from each item.
pub(super) fn array_of<'s, T>(
    env: &mut Env<'s>,
    component: &str,
    items: &[T],
    make: impl for<'i> FnMut(&mut Env<'i>, &T) -> Result<Handle<'i>>,
) -> Result<Handle<'s>> {
    let component = env.boot_class(component)?;
    crate::reflect::new_array_of(env, component, items, make)
}

/// The name of the locale's encoding, unless Rust can do without Java's charsets. Names beyond ASCII have no meaning in
/// an ASCII locale, and are most likely UTF-8.
fn legacy_encoding<'s>(env: &mut Env<'s>) -> Result<Option<Handle<'s>>> {
    Some(&*Locales::current().encoding)
        .filter(|&name| name != UTF_8 && name != ASCII)
        .map(|name| env.new_string(name))
        .transpose()
}

/// A file or host name as the system spells it.
pub(super) fn encode(env: &mut Env, string: Handle) -> Result<CString> {
    let text = env.string(string);
    if !text.is_ascii()
        && let Some(encoding) = legacy_encoding(env)?
    {
        let bytes = string::GET_BYTES.call(env, string, &[encoding.into()])?.object();
        return Ok(path::c_string(env.elements::<u8>(bytes.expect("`getBytes` returns an array"))));
    }
    Ok(path::c_string(text))
}

/// Undoes [`encode`].
pub(super) fn decode<'s>(env: &mut Env<'s>, bytes: &[u8]) -> Result<Handle<'s>> {
    if !bytes.is_ascii()
        && let Some(encoding) = legacy_encoding(env)?
    {
        let bytes = env.new_primitive_array(bytes)?;
        return string::NEW.construct(env, &[bytes.into(), encoding.into()]);
    }
    env.new_string(&String::from_utf8_lossy(bytes))
}

pub(super) fn decode_all<'s>(env: &mut Env<'s>, strings: &[Vec<u8>]) -> Result<Handle<'s>> {
    array_of(env, "java/lang/String", strings, |env, string| decode(env, string))
}
