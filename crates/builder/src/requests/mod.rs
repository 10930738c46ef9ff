//! What a program asks for by name, where no bytecode shows it.

pub(crate) mod declarations;
pub(crate) mod metadata;

use std::collections::BTreeSet;

use classpath::{Error, Result};
use regex_lite::Regex;

/// The classes and resources that a closed world must keep. An open world has all that is embedded anyway.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requests {
    /// With slashes.
    pub(crate) classes: BTreeSet<String>,
    pub(crate) resources: BTreeSet<ResourcePattern>,
    /// With slashes.
    pub(crate) bundles: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ResourcePattern {
    Path(String),
    Glob(String),
    /// In the syntax of `java.util.regex`.
    Regex(String),
}

impl Requests {
    /// Asks for a class with all its members. The name has dots or slashes, and an array stands for its element type.
    pub fn add_class(&mut self, name: &str) {
        let name = name.trim_end_matches("[]");
        let element = name.trim_start_matches('[').strip_prefix('L').and_then(|rest| rest.strip_suffix(';'));
        self.classes.insert(element.unwrap_or(name).replace('.', "/"));
    }

    pub fn add_resource(&mut self, path: &str) {
        self.resources.insert(ResourcePattern::Path(path.trim_start_matches('/').to_owned()));
    }

    /// `*` stands for a part of one name, and `**` for any number of folders.
    pub fn add_resource_glob(&mut self, glob: &str) {
        self.resources.insert(ResourcePattern::Glob(glob.trim_start_matches('/').to_owned()));
    }

    pub fn add_resource_regex(&mut self, regex: &str) {
        self.resources.insert(ResourcePattern::Regex(regex.to_owned()));
    }

    /// Asks for a resource bundle in all its locales.
    pub fn add_bundle(&mut self, base_name: &str) {
        self.bundles.insert(base_name.replace('.', "/"));
    }

    /// Tells whether a path is one of the resources, or a file of one of the bundles.
    pub(crate) fn resource_filter(&self) -> Result<impl Fn(&str) -> bool + use<>> {
        let bundle =
            |base: &String| [".properties", "_*.properties"].map(|end| ResourcePattern::Glob(base.clone() + end));
        let patterns = self.resources.iter().cloned().chain(self.bundles.iter().flat_map(bundle));
        let regexes = patterns.map(|pattern| pattern.regex()).collect::<Result<Vec<_>>>()?;
        Ok(move |path: &str| regexes.iter().any(|regex| regex.is_match(path)))
    }
}

impl ResourcePattern {
    /// Matches whole paths.
    pub(crate) fn regex(&self) -> Result<Regex> {
        let (text, expression) = match self {
            Self::Path(path) => (path, regex_lite::escape(path)),
            Self::Glob(glob) => (glob, from_glob(glob)),
            Self::Regex(regex) => (regex, from_java(regex)),
        };
        Regex::new(&format!("^(?:{expression})$")).map_err(|error| {
            Error::new(format!("cannot use the resource pattern `{text}`"), error.to_string(), "write it as a glob")
        })
    }
}

fn from_glob(glob: &str) -> String {
    let name = |name: &str| name.split('*').map(regex_lite::escape).collect::<Vec<_>>().join("[^/]*");
    let parts: Vec<_> = glob.split('/').map(|part| if part == "**" { ".*".to_owned() } else { name(part) }).collect();
    parts.join("/").replace(".*/", "(?:.*/)?")
}

/// Spells out Java's quotations, `\Q…\E`.
fn from_java(regex: &str) -> String {
    let mut parts = regex.split("\\Q");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| {
        let (quoted, rest) = part.split_once("\\E").unwrap_or((part, ""));
        done + &regex_lite::escape(quoted) + rest
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_whole_paths() {
        let paths = ["a.txt", "b/a.txt", "b/c/a.txt", "b/c/a_txt"];
        let matched = |expression: String| {
            let regex = Regex::new(&format!("^(?:{expression})$")).unwrap();
            paths.map(|path| u8::from(regex.is_match(path)))
        };
        assert_eq!(matched(from_glob("*.txt")), [1, 0, 0, 0]);
        assert_eq!(matched(from_glob("**/a.txt")), [1, 1, 1, 0]);
        assert_eq!(matched(from_glob("b/**")), [0, 1, 1, 1]);
        assert_eq!(matched(from_java(r"b/.*\Qa.txt\E")), [0, 1, 1, 0]);
    }
}
