//! What a program asks for by name, where no bytecode shows it.

use std::collections::BTreeSet;

/// The classes and resources that a closed world must keep. An open world has them all anyway.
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
}
