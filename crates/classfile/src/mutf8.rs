//! Modified UTF-8 (JVMS 4.4.7): each UTF-16 unit is encoded by itself, and U+0000 takes two bytes.

use std::borrow::Cow;

const REPLACEMENT: u16 = 0xfffd;

/// Decodes the first unit of `bytes`, and says how many bytes it took.
#[inline]
fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let low = |byte: u8| u16::from(byte & 0x3f);
    match *bytes {
        [a @ 0x01..=0x7f, ..] => Some((a.into(), 1)),
        [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => Some((u16::from(a & 0x1f) << 6 | low(b), 2)),
        [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => {
            Some((u16::from(a & 0x0f) << 12 | low(b) << 6 | low(c), 3))
        }
        _ => None,
    }
}

fn encoded_length(unit: u16) -> usize {
    match unit {
        0x01..=0x7f => 1,
        0 | 0x80..=0x7ff => 2,
        _ => 3,
    }
}

/// Whether `bytes` are well formed. Class files before version 48 may spend more bytes on a unit than it needs.
pub fn is_valid(mut bytes: &[u8], allow_overlong: bool) -> bool {
    if bytes.is_ascii() {
        return !bytes.contains(&0);
    }
    while let Some((unit, length)) = first_unit(bytes) {
        if length != encoded_length(unit) && !allow_overlong {
            return false;
        }
        bytes = &bytes[length..];
    }
    bytes.is_empty()
}

/// The UTF-16 units. A malformed byte gives U+FFFD.
pub fn units(mut bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    std::iter::from_fn(move || {
        let (unit, length) = first_unit(bytes).unwrap_or((REPLACEMENT, 1));
        bytes = bytes.get(length..)?;
        Some(unit)
    })
}

pub fn to_utf16(bytes: &[u8]) -> Vec<u16> {
    units(bytes).collect()
}

/// The text. A malformed byte or a lone surrogate gives U+FFFD.
pub fn to_str(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => char::decode_utf16(units(bytes)).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(),
    }
}

pub fn from_utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    for unit in units {
        let low = |shift: u32| 0x80 | (unit >> shift) as u8 & 0x3f;
        match encoded_length(unit) {
            1 => bytes.push(unit as u8),
            2 => bytes.extend([0xc0 | (unit >> 6) as u8, low(0)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, low(6), low(0)]),
        }
    }
    bytes
}

pub fn from_str(text: &str) -> Cow<'_, [u8]> {
    if text.bytes().all(|byte| byte != 0 && byte < 0xf0) {
        Cow::Borrowed(text.as_bytes())
    } else {
        Cow::Owned(from_utf16(text.encode_utf16()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_survives_a_round_trip() {
        let bytes = from_utf16(0..=u16::MAX);
        assert!(is_valid(&bytes, false));
        assert!(units(&bytes).eq(0..=u16::MAX));
    }

    #[test]
    fn differs_from_utf8_for_zero_and_supplementary_characters() {
        let bytes = b"a\xc0\x80\xed\xa0\xbd\xed\xb8\x80";
        assert_eq!(*from_str("a\0\u{1f600}"), *bytes);
        assert_eq!(to_str(bytes), "a\0\u{1f600}");
        assert!(!is_valid("\u{1f600}".as_bytes(), true) && !is_valid(b"\0", true));
        assert!(is_valid(b"\xc1\x81", true) && !is_valid(b"\xc1\x81", false));
    }
}
