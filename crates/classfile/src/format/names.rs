//! Which names and descriptors are well formed (JVMS 4.2, 4.3).

use crate::Kind;
use crate::descriptor::dimensions;

pub(crate) const MAX_DIMENSIONS: usize = 255;

/// A table, because this is asked of nearly every byte of a constant pool.
fn is_separator(byte: u8) -> bool {
    static SEPARATORS: [bool; 256] = {
        let mut table = [false; 256];
        (table[b'.' as usize], table[b';' as usize], table[b'[' as usize], table[b'/' as usize]) =
            (true, true, true, true);
        table
    };
    SEPARATORS[usize::from(byte)]
}

pub(super) fn is_field_name(name: &[u8]) -> bool {
    !name.is_empty() && !name.iter().any(|&byte| is_separator(byte))
}

pub(super) fn is_method_name(name: &[u8]) -> bool {
    matches!(name, b"<init>" | b"<clinit>")
        || is_field_name(name) && !name.iter().any(|byte| matches!(byte, b'<' | b'>'))
}

/// Before version 49, a name is made of Java identifiers. Any character beyond ASCII passes for a letter here.
pub(super) fn suits_version(name: &[u8], major: u16) -> bool {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'/' | 0x80..);
    major >= 49 || (name.iter().all(is_part) && !name.first().is_some_and(u8::is_ascii_digit))
}

fn is_internal_name(name: &[u8]) -> bool {
    skip_internal_name(name).is_some_and(<[u8]>::is_empty)
}

/// What follows the internal name that `text` starts with.
fn skip_internal_name(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        let length = text.iter().position(|&byte| is_separator(byte)).unwrap_or(text.len());
        match text.split_at(length) {
            ([], _) => return None,
            (_, [b'/', rest @ ..]) => text = rest,
            (_, rest) => return Some(rest),
        }
    }
}

/// Whether a `Class` constant may hold this: the internal name of a class, or the descriptor of an array.
pub(super) fn is_class_name(name: &[u8]) -> bool {
    if name.starts_with(b"[") { is_field_descriptor(name) } else { is_internal_name(name) }
}

/// What follows the field descriptor that `text` starts with.
fn skip_field_descriptor(text: &[u8]) -> Option<&[u8]> {
    let dimensions = Some(dimensions(text)).filter(|&count| count <= MAX_DIMENSIONS)?;
    let (&letter, rest) = text[dimensions..].split_first()?;
    match Kind::from_letter(letter)? {
        Kind::Void => None,
        Kind::Reference => skip_internal_name(rest)?.strip_prefix(b";"),
        _ => Some(rest),
    }
}

pub(super) fn is_field_descriptor(text: &[u8]) -> bool {
    skip_field_descriptor(text).is_some_and(<[u8]>::is_empty)
}

pub(super) fn is_method_descriptor(text: &[u8]) -> bool {
    let mut rest = text.strip_prefix(b"(");
    while let Some(parameters) = rest {
        if let [b')', result @ ..] = parameters {
            return result == b"V" || is_field_descriptor(result);
        }
        rest = skip_field_descriptor(parameters);
    }
    false
}
