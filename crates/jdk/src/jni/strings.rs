//! Strings. C always gets a copy, since most strings are not stored as UTF-16.

use classfile::mutf8;
use vm::{Env, Result};

use super::{Interface, Reference, Text, Word, enter, enter_nullable, enter_object, lend_copy, perform, tell};

pub(super) extern "C" fn new(_: Interface, units: *const u16, length: i32) -> Reference {
    // SAFETY: see the parent module.
    let units = if length > 0 { unsafe { std::slice::from_raw_parts(units, length as usize) } } else { &[] };
    enter_object(|env| env.new_string_utf16(units))
}

pub(super) extern "C" fn new_utf(_: Interface, text: Text) -> Reference {
    enter_nullable(|env| {
        let decode = |bytes| match str::from_utf8(bytes) {
            // Libraries pass standard UTF-8 as well, which differs beyond the basic plane.
            Ok(text) => env.new_string(text),
            Err(_) => env.new_string_mutf8(bytes),
        };
        text.nullable().map(decode).transpose()
    })
}

pub(super) extern "C" fn length(_: Interface, string: Reference) -> i32 {
    enter(|env| string.require(env).map(|string| env.string_length(string) as i32))
}

pub(super) extern "C" fn utf_length(jni: Interface, string: Reference) -> i32 {
    long_utf_length(jni, string).min(i32::MAX.into()) as i32
}

pub(super) extern "C" fn long_utf_length(_: Interface, string: Reference) -> i64 {
    enter(|env| string.require(env).map(|string| env.string_mutf8(string).len() as i64))
}

pub(super) extern "C" fn chars(_: Interface, string: Reference, is_copy: Option<&mut u8>) -> Word {
    tell(is_copy, true);
    enter(|env| {
        let units = string.require(env).map(|string| env.string_utf16(string))?;
        lend_copy(env, units, |_, units| units)
    })
}

pub(super) extern "C" fn utf_chars(_: Interface, string: Reference, is_copy: Option<&mut u8>) -> Word {
    tell(is_copy, true);
    enter(|env| {
        let bytes = string.require(env).map(|string| env.string_mutf8(string))?;
        lend_copy(env, bytes, |_, bytes| bytes)
    })
}

fn units_in(env: &mut Env, string: Reference, start: i32, length: i32) -> Result<Vec<u16>> {
    let string = string.require(env)?;
    if start < 0 || length < 0 || start as usize + length as usize > env.string_length(string) {
        return Err(env.throw_bare("java/lang/StringIndexOutOfBoundsException"));
    }
    Ok(env.substring_utf16(string, start as usize..start as usize + length as usize))
}

/// Fills a buffer of C's. It may be null if it is empty.
fn write<T>(buffer: *mut T, elements: &[T]) {
    if !buffer.is_null() {
        // SAFETY: see the parent module.
        unsafe { buffer.copy_from_nonoverlapping(elements.as_ptr(), elements.len()) }
    }
}

pub(super) extern "C" fn region(_: Interface, string: Reference, start: i32, length: i32, buffer: *mut u16) {
    perform(|env| units_in(env, string, start, length).map(|units| write(buffer, &units)));
}

/// Adds a terminator. The specification promises none, but libraries count on HotSpot's.
pub(super) extern "C" fn utf_region(_: Interface, string: Reference, start: i32, length: i32, buffer: *mut u8) {
    perform(|env| {
        units_in(env, string, start, length).map(|units| write(buffer, &[mutf8::from_utf16(units), vec![0]].concat()))
    });
}
