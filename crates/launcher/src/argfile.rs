//! `@argfiles` and the variables that hold options, in the syntax of `java`'s launcher.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use classpath::{Error, Result};

/// The words that `word` stands for, if it is `@FILE` or `-XX:VMOptionsFile=FILE`. A leading `@@` stands for one `@`.
pub fn expand(word: &OsString) -> Result<Option<Vec<OsString>>> {
    match word.as_bytes() {
        [b'@', b'@', ..] => Ok(Some(vec![OsString::from_vec(word.as_bytes()[1..].to_vec())])),
        [b'@', name @ ..] if !name.is_empty() => {
            Ok(Some(split(&read(name, "check the path, or write `@@` for an argument that starts with `@`")?)))
        }
        bytes if let Some(name) = bytes.strip_prefix(b"-XX:VMOptionsFile=") => {
            let text = read(name, "check the path")?;
            let words = split_variable(&String::from_utf8_lossy(&text), &String::from_utf8_lossy(name))?;
            Ok(Some(words.into_iter().map(OsString::from).collect()))
        }
        _ => Ok(None),
    }
}

fn read(name: &[u8], hint: &str) -> Result<Vec<u8>> {
    let path = Path::new(std::ffi::OsStr::from_bytes(name));
    let failure = || format!("cannot read the argument file `{}`", path.display());
    let text = std::fs::read(path).map_err(|error| Error::new(failure(), error.to_string(), hint))?;
    Ok(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).to_vec())
}

/// Splits at white space. Quotes group up to the end of the line, `#` starts a comment, and a backslash escapes only
/// inside quotes, where it also joins lines.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (_, b'\n' | b'\r') | (None, b' ' | b'\t' | b'\x0c') => {
                quote = None;
                words.extend(word.take());
            }
            (None, b'#') => {
                word = None;
                while bytes.next_if(|byte| !is_line_end(byte)).is_some() {}
            }
            (None, b'"' | b'\'') => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            (Some(open), _) if open == byte => quote = None,
            (Some(_), b'\\') => match bytes.next() {
                Some(b'\n' | b'\r') => while bytes.next_if(u8::is_ascii_whitespace).is_some() {},
                escaped => word.get_or_insert_default().extend(escaped.map(|letter| match letter {
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    b'f' => b'\x0c',
                    other => other,
                })),
            },
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

/// Splits at C's white space outside quotes, as `java` does.
pub(crate) fn split_variable(text: &str, origin: &str) -> Result<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in text.chars() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, ' ' | '\t'..='\r') => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    match quote {
        Some(open) => Err(Error::new(
            format!("cannot read the options in {origin}"),
            format!("a `{open}` has no partner"),
            "close the quote",
        )),
        None => Ok(words.into_iter().chain(word).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::{split, split_variable};

    #[test]
    fn follows_the_rules_of_the_launcher() {
        let text = "-cp 'a b':c # note\r\n\"x\\ty\" \"long\\\r\n   er\" back\\slash \"\" \"open\nlast";
        assert_eq!(split(text.as_bytes()), ["-cp", "a b:c", "x\ty", "longer", "back\\slash", "", "open", "last"]);
    }

    #[test]
    fn quotes_keep_a_word_together() {
        let words = split_variable(" -Da='b c'\t\"-Dd=it's\"\r\n -De=f\u{a0}g", "the test").unwrap();
        assert_eq!(words, ["-Da=b c", "-Dd=it's", "-De=f\u{a0}g"]);
        assert!(split_variable("-Da='b", "the test").is_err());
    }
}
