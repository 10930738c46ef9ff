//! Keeps what is found by its name: resources, bundles, providers of services, and the classes that strings spell.

use classfile::descriptor::package_name;
use vm::{Class, Link, Symbol};

use super::policy::{ClosedWorld, Task};
use crate::reach::analysis::Analysis;
use crate::reach::services;

/// The classes in a descriptor or a generic signature.
pub(super) fn types_in(descriptor: &[u8]) -> impl Iterator<Item = &[u8]> {
    let parts = descriptor.split(|&byte| byte == b';' || byte == b'<');
    parts.filter_map(|part| Some(&part[part.iter().position(|&byte| byte == b'L')? + 1..]))
}

fn is_bundle(class: Link<Class>) -> bool {
    class.ancestry().any(|class| class.name == "java/util/ResourceBundle")
}

impl Analysis<ClosedWorld<'_>> {
    /// Keeps a class with all its members, if it exists.
    pub(super) fn add_class(&mut self, name: &str) {
        self.load_named(name.as_bytes()).inspect(|&class| self.add_task(Task::TakeWhole(class)));
    }

    /// Keeps a file for reading, if it exists.
    pub(super) fn add_resource(&mut self, path: &str) {
        let world = &mut self.policy;
        world.resources.extend(world.files.places.get_key_value(path).map(|(path, _)| path.as_str()));
    }

    /// Keeps the files of a resource bundle, in the locales that have one of these suffixes. `_` stands for all.
    pub(super) fn add_bundle(&mut self, base: &str, locales: &[&str]) {
        for path in self.policy.files.starting_with(base) {
            let Some((locale, kind)) = path[base.len()..].split_once('.') else { continue };
            let is_wanted =
                locale.is_empty() || locales.iter().any(|&it| it == locale || it == "_" && locale.starts_with('_'));
            match kind {
                "properties" if is_wanted => self.add_resource(path),
                "class" if is_wanted => self.add_class(path.trim_end_matches(".class")),
                _ => {}
            }
        }
    }

    /// Takes an entry of the tables in `unseen.rs`.
    pub(super) fn add_unseen(&mut self, entry: &str) {
        if let Some((prefix, suffix)) = entry.split_once('*') {
            for path in
                self.policy.files.starting_with(prefix).into_iter().filter(|it| !it[prefix.len()..].contains('/'))
            {
                match path.strip_suffix(".class") {
                    Some(class) if class.ends_with(suffix) => self.add_class(class),
                    None if suffix.is_empty() => self.add_resource(path),
                    _ => {}
                }
            }
        } else if let Some((class, method)) = entry.split_once('.') {
            self.load_named(class.as_bytes()).inspect(|&class| self.call_named(class, method.as_bytes()));
        } else {
            self.add_class(entry);
        }
    }

    pub(super) fn add_providers(&mut self, service: Link<Class>) {
        let service = service.name.to_string();
        self.add_resource(&services::file(&service));
        for provider in self.policy.files.providers(&service) {
            self.load_named(provider.as_bytes()).inspect(|&class| self.construct(class));
        }
    }

    /// Notes that reflection makes an instance.
    fn construct(&mut self, class: Link<Class>) {
        self.call_named(class, b"<init>");
        self.call_named(class, b"provider");
    }

    /// Notes calls of all the methods of that name which `class` declares.
    pub(super) fn call_named(&mut self, class: Link<Class>, name: &[u8]) {
        class.methods.iter().filter(|method| method.name.bytes() == name).for_each(|&method| self.add_call(method));
    }

    /// Takes `text` for the name of a class, a bundle, a resource or a folder of resources, if there is one.
    pub(super) fn follow_string(&mut self, user: Link<Class>, text: Symbol) {
        let is_of_jdk = !self.policy.classes.is_of_program(user);
        let Ok(path) = str::from_utf8(&text).map(|text| text.trim_start_matches('/')) else { return };
        self.policy.jdk_strings.extend(is_of_jdk.then_some(text));
        if path.len() < 3 || path.contains(' ') {
            return;
        }
        let package = String::from_utf8_lossy(package_name(&user.name));
        for path in [path, format!("{package}/{path}").trim_start_matches('/')] {
            let files = if path.ends_with('/') { self.policy.files.starting_with(path) } else { vec![path] };
            files.into_iter().filter(|file| !file.ends_with(".class")).for_each(|file| self.add_resource(file));
        }
        if path.contains('/') || is_of_jdk && !path.contains('.') {
            return;
        }
        let base = path.replace('.', "/");
        match self.load_named(base.as_bytes()) {
            Some(class) if is_of_jdk && !is_bundle(class) => self.construct(class),
            _ => self.add_bundle(&base, if is_of_jdk { &["_en", "_en_US"] } else { &["_"] }),
        }
    }
}
