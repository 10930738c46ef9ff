//! The main section of a jar's `META-INF/MANIFEST.MF`.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    attributes: Vec<(String, String)>,
}

impl Manifest {
    /// On failure, gives the number of the line that is no attribute.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Manifest, usize> {
        // Lines are joined as bytes, because a fold may fall inside a character.
        let mut attributes: Vec<(&[u8], Vec<u8>)> = Vec::new();
        for (number, line) in (1_usize..).zip(lines(bytes).take_while(|line| !line.is_empty())) {
            if let [b' ', rest @ ..] = line {
                attributes.last_mut().ok_or(number)?.1.extend_from_slice(rest);
                continue;
            }
            let (name, rest) = line.split_at(line.iter().position(|&byte| byte == b':').ok_or(number)?);
            attributes.push((name, rest.strip_prefix(b": ").ok_or(number)?.to_vec()));
        }
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Manifest { attributes: attributes.iter().map(|(name, value)| (text(name), text(value))).collect() })
    }

    /// The value of an attribute. Names ignore case, and the last of two wins.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The binary name of the main class, such as `com.example.Main`.
    pub fn main_class(&self) -> Option<String> {
        self.get("Main-Class").map(|name| name.trim().replace('/', ".")).filter(|name| !name.is_empty())
    }

    /// The URLs in `Class-Path`, which are relative to the jar.
    pub fn class_path(&self) -> impl Iterator<Item = &str> {
        self.get("Class-Path").unwrap_or_default().split_ascii_whitespace()
    }

    /// What an agent in the jar at `path` asks for on the boot class path.
    pub fn boot_class_path(&self, path: &Path) -> Vec<PathBuf> {
        let folder = path.canonicalize().unwrap_or_else(|_| path.to_owned()).with_file_name("");
        let entries = self.get("Boot-Class-Path").unwrap_or_default().split_ascii_whitespace();
        entries.map(|entry| folder.join(&*percent_encoding::percent_decode_str(entry).decode_utf8_lossy())).collect()
    }

    pub fn is_multi_release(&self) -> bool {
        self.get("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}

/// Lines end in CR, LF or both. Like `java`, this drops a last line that has no end.
fn lines(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (line, rest) = bytes.split_at(bytes.iter().position(|byte| matches!(byte, b'\r' | b'\n'))?);
        bytes = rest.strip_prefix(b"\r\n").unwrap_or(&rest[1..]);
        Some(line)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_folded_lines_of_the_main_section() {
        let text = b"main-class: a/Caf\xc3\r\n \xa9 \rClass-Path: a.jar\n  b.jar\r\n\r\nName: x\nMulti-Release: true\n";
        let manifest = Manifest::parse(text).unwrap();
        assert_eq!(manifest.main_class().unwrap(), "a.Caf\u{e9}");
        assert_eq!(manifest.class_path().collect::<Vec<_>>(), ["a.jar", "b.jar"]);
        assert!(!manifest.is_multi_release());
    }

    #[test]
    fn is_as_strict_as_java() {
        assert_eq!(Manifest::parse(b"A: b\nMain-Class:Main\n"), Err(2));
        assert_eq!(Manifest::parse(b" folded\n"), Err(1));
        assert_eq!(Manifest::parse(b"Main-Class: Main").unwrap().main_class(), None);
    }
}
