//! Makes text from a class file safe to show. A name may hold any character, even one that commands a terminal.

use std::borrow::Cow;
use std::fmt::Write;

/// Control characters, and those that end a line or reorder the text around them.
fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` as one line, with `\uXXXX` for each character that would do something other than show itself.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in text.chars() {
        match is_unsafe(character) {
            true => _ = write!(escaped, "\\u{:04x}", u32::from(character)),
            false => escaped.push(character),
        }
    }
    Cow::Owned(escaped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_only_what_acts() {
        assert_eq!(printable("caf\u{e9} <a>"), "caf\u{e9} <a>");
        assert_eq!(printable("\x1b[2J\n\u{9b}\u{202e}"), r"\u001b[2J\u000a\u009b\u202e");
    }
}
