//! The format of `java.util.Properties`, in ISO 8859-1.

use std::ops::Range;

const BLANK: [char; 3] = [' ', '\t', '\x0c'];

pub struct Property {
    pub key: String,
    pub value: String,
    /// The bytes that define it, with their line ends.
    pub lines: Range<usize>,
}

/// In the order of the file.
pub fn parse(bytes: &[u8]) -> Vec<Property> {
    let (mut properties, mut position) = (Vec::new(), 0);
    while position < bytes.len() {
        let start = position;
        let mut line = next_line(bytes, &mut position);
        if line.is_empty() || line.starts_with(['#', '!']) {
            continue;
        }
        while line.chars().rev().take_while(|&it| it == '\\').count() % 2 == 1 {
            line.pop();
            line += &next_line(bytes, &mut position);
        }
        let mut is_escaped = false;
        let ends_key = |it: char| {
            let ends = !is_escaped && (it == '=' || it == ':' || BLANK.contains(&it));
            is_escaped = !is_escaped && it == '\\';
            ends
        };
        let (key, rest) = line.split_at(line.find(ends_key).unwrap_or(line.len()));
        let rest = rest.trim_start_matches(BLANK);
        let value = rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANK);
        properties.push(Property { key: unescape(key), value: unescape(value), lines: start..position });
    }
    properties
}

/// The line at `position`, without its indentation and its end.
fn next_line(bytes: &[u8], position: &mut usize) -> String {
    let rest = &bytes[*position..];
    let length = rest.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(rest.len());
    *position += rest.len().min(length + if rest[length..].starts_with(b"\r\n") { 2 } else { 1 });
    rest[..length].iter().copied().map(char::from).skip_while(|it| BLANK.contains(it)).collect()
}

fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    let units = std::iter::from_fn(|| match characters.next()? {
        '\\' => Some(match characters.next()? {
            't' => b'\t'.into(),
            'n' => b'\n'.into(),
            'r' => b'\r'.into(),
            'f' => 0x0c,
            'u' => u16::from_str_radix(&characters.by_ref().take(4).collect::<String>(), 16).unwrap_or(0xfffd),
            other => other as u16,
        }),
        other => Some(other as u16),
    });
    String::from_utf16_lossy(&units.collect::<Vec<_>>())
}

/// Writes `value` as [`parse`] reads it.
pub fn escape(value: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_graphic() && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    value.encode_utf16().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_knows_its_lines() {
        let text = format!("# note \\\n a\\ b = c\\\r\n  d\r\re:{}", escape(" é\\𝄞"));
        let found: Vec<_> = parse(text.as_bytes()).into_iter().map(|it| (it.key, it.value, it.lines)).collect();
        assert_eq!(found, [("a b".into(), "cd".into(), 9..25), ("e".into(), " é\\𝄞".into(), 26..text.len())]);
    }
}
