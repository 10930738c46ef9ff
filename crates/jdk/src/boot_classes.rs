//! Where the boot loader reads classes: the JDK, `--patch-module` and `-Xbootclasspath/a`.

use std::borrow::Cow;
use std::sync::OnceLock;

use classpath::{ClassPath, JImage};
use vm::Symbol;

use crate::Options;

pub(crate) struct BootClasses {
    jdk: JImage,
    additions: Vec<Addition>,
}

struct Addition {
    /// None for the unnamed module.
    module: Option<&'static str>,
    path: &'static str,
    /// A path that cannot be read has no classes, as on `java`.
    classes: OnceLock<Option<ClassPath>>,
}

impl BootClasses {
    pub(crate) fn new(jdk: JImage, options: &'static Options) -> Self {
        let additions = options.properties.iter().filter_map(|(name, value)| {
            let (module, path) = match name.as_str() {
                "jdk.boot.class.path.append" => (None, value.as_str()),
                _ if name.starts_with("jdk.module.patch.") => value.split_once('=').map(|it| (Some(it.0), it.1))?,
                _ => return None,
            };
            Some(Addition { module, path, classes: OnceLock::new() })
        });
        Self { jdk, additions: additions.collect() }
    }
}

impl vm::BootClasses for BootClasses {
    fn find(&self, internal_name: &[u8]) -> Option<(&str, Cow<'_, [u8]>)> {
        crate::closed_world::class_wanted(internal_name);
        self.jdk.class_bytes(internal_name)
    }

    fn find_added(&self, module: Option<Symbol>, internal_name: &[u8]) -> Option<Cow<'_, [u8]>> {
        let is_wanted = |addition: &&Addition| addition.module.map(str::as_bytes) == module.map(Symbol::bytes);
        self.additions.iter().filter(is_wanted).find_map(|addition| {
            let classes = addition.classes.get_or_init(|| ClassPath::parse(addition.path.as_ref()).ok());
            Some(classes.as_ref()?.class_bytes(internal_name).ok()??.1)
        })
    }
}
