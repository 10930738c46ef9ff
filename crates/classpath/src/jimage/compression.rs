//! Undoes what `jlink --compress` does to a resource: zip, sharing of strings, or both.

use std::io::Read;

use super::index::{Index, word};

const MAGIC: u32 = 0xcafe_fafa;
const HEADER_SIZE: usize = 29;
/// No resource of a JDK comes near this. It keeps a damaged header from exhausting memory.
const MAX_SIZE: u64 = 1 << 30;

/// `None` if the content is damaged or its compression is unknown.
pub(super) fn expand(index: &Index, content: &[u8]) -> Option<Vec<u8>> {
    let inner = expand_once(index, content)?;
    if word(&inner, 0) == Some(MAGIC) { expand_once(index, &inner) } else { Some(inner) }
}

fn expand_once(index: &Index, content: &[u8]) -> Option<Vec<u8>> {
    let (header, payload) = content.split_at_checked(HEADER_SIZE).filter(|_| word(content, 0) == Some(MAGIC))?;
    let size = Some(u64::from_ne_bytes(*header[12..].first_chunk()?)).filter(|&size| size <= MAX_SIZE)?;
    let mut expanded = Vec::with_capacity(size as usize);
    match index.string(word(header, 5)?.into()) {
        b"zip" => _ = flate2::bufread::ZlibDecoder::new(payload).take(size).read_to_end(&mut expanded).ok()?,
        b"compact-cp" => restore_strings(index, payload, &mut expanded)?,
        _ => return None,
    }
    Some(expanded)
}

/// Rebuilds a class file whose `Utf8` constants were moved to the image's strings.
fn restore_strings(index: &Index, mut class: &[u8], out: &mut Vec<u8>) -> Option<()> {
    const UTF8: u8 = 1;
    const SHARED_STRING: u8 = 23;
    const SHARED_DESCRIPTOR: u8 = 25;

    let head = class.split_off(..10)?;
    out.extend_from_slice(head);
    let mut remaining = u16::from_be_bytes([head[8], head[9]]).checked_sub(1)?;
    while remaining > 0 {
        let tag = *class.split_off_first()?;
        remaining = remaining.checked_sub(if matches!(tag, 5 | 6) { 2 } else { 1 })?;
        let size = match tag {
            SHARED_STRING | SHARED_DESCRIPTOR => {
                let shared = index.string(number(&mut class)?);
                let text = if tag == SHARED_STRING { shared } else { &restore_descriptor(index, shared, &mut class)? };
                out.push(UTF8);
                out.extend(u16::try_from(text.len()).ok()?.to_be_bytes());
                out.extend_from_slice(text);
                continue;
            }
            UTF8 => 2 + usize::from(u16::from_be_bytes(*class.first_chunk()?)),
            7 | 8 | 16 | 19 | 20 => 2,
            15 => 3,
            3 | 4 | 9..=12 | 17 | 18 => 4,
            5 | 6 => 8,
            _ => return None,
        };
        out.push(tag);
        out.extend_from_slice(class.split_off(..size)?);
    }
    out.extend_from_slice(class);
    Some(())
}

/// `outline` is a descriptor without its class names. A package and a simple name are listed for each `L` in it.
fn restore_descriptor(index: &Index, outline: &[u8], class: &mut &[u8]) -> Option<Vec<u8>> {
    let length = number(class)?;
    let mut names = class.split_off(..length as usize)?;
    let mut text = Vec::new();
    for &byte in outline {
        text.push(byte);
        if byte == b'L' {
            let package = index.string(number(&mut names)?);
            text.extend_from_slice(package);
            text.extend((!package.is_empty()).then_some(b'/'));
            text.extend_from_slice(index.string(number(&mut names)?));
        }
    }
    Some(text)
}

/// Four big-endian bytes, unless the top bit is set: then the next two bits give the length.
fn number(bytes: &mut &[u8]) -> Option<u64> {
    let first = *bytes.split_off_first()?;
    let (length, high) = if first & 0x80 == 0 { (4, first) } else { (usize::from(first >> 5 & 3), first & 0x1f) };
    let rest = bytes.split_off(..length.checked_sub(1)?)?;
    Some(rest.iter().fold(high.into(), |value, &byte| value << 8 | u64::from(byte)))
}
