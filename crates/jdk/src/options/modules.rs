//! The module options, which reach the class library as system properties.

use super::Options;

/// Options that take a value, and the property that passes it on. A name that ends in a dot is numbered, so that the
/// option can be repeated.
const MODULE_OPTIONS: &[(&str, &str)] = &[
    ("-p", "jdk.module.path"),
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--illegal-native-access", "jdk.module.illegal.native.access"),
    ("--sun-misc-unsafe-memory-access", "sun.misc.unsafe.memory.access"),
    ("--add-modules", "jdk.module.addmods."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--add-reads", "jdk.module.addreads."),
    ("--patch-module", "jdk.module.patch."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
];

/// The properties that change only what the modules may do with one another, which can still change after the boot.
const GRANTS: &[&str] = &[
    "jdk.module.addexports.",
    "jdk.module.addopens.",
    "jdk.module.addreads.",
    "jdk.module.enable.native.access.",
    "jdk.module.illegal.native.access",
];

pub(super) fn property_of(option: &str) -> Option<&'static str> {
    MODULE_OPTIONS.iter().find(|(known, _)| *known == option).map(|&(_, property)| property)
}

/// The name of a property without its number, as the tables have it.
fn stem(property: &str) -> &str {
    property.trim_end_matches(|character: char| character.is_ascii_digit())
}

/// Whether `-D` must not set the property.
pub(super) fn is_reserved(property: &str) -> bool {
    property.starts_with("jdk.module.") && MODULE_OPTIONS.iter().any(|&(_, known)| known == stem(property))
}

pub(crate) fn is_grant(property: &str) -> bool {
    GRANTS.contains(&stem(property))
}

pub(super) fn add(properties: &mut Vec<(String, String)>, property: &str, value: String) {
    let number = properties.iter().filter(|(name, _)| name.starts_with(property)).count();
    properties.push((if property.ends_with('.') { format!("{property}{number}") } else { property.into() }, value));
}

impl Options {
    /// The properties that are in force here and not in `booted`, whatever their numbers.
    pub fn properties_beyond<'a>(&'a self, booted: &'a Self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let is_booted = |name: &str, value: &str| match is_reserved(name) && name != stem(name) {
            true => booted.properties.iter().any(|known| stem(&known.0) == stem(name) && known.1 == value),
            false => booted.property(name) == Some(value),
        };
        let all = self.properties.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        all.filter(move |&(name, value)| self.property(name) == Some(value) && !is_booted(name, value))
    }

    /// Fills [`Options::late_grants`] for a JDK that has booted with other options.
    pub fn find_late_grants(&mut self, booted: &Self) {
        let mut late = Vec::new();
        for (name, value) in self.properties_beyond(booted).filter(|(name, _)| is_grant(name)) {
            add(&mut late, stem(name), value.into());
        }
        self.late_grants = late;
    }
}

#[cfg(test)]
mod tests {
    use crate::options::tests::parse;

    #[test]
    fn numbers_repeated_module_options() {
        let options = parse("--add-opens a/b=c --add-opens=d/e=f -p mods").unwrap();
        assert_eq!(options.property("jdk.module.addopens.0"), Some("a/b=c"));
        assert_eq!(options.property("jdk.module.addopens.1"), Some("d/e=f"));
        assert_eq!(options.property("jdk.module.path"), Some("mods"));
    }

    #[test]
    fn only_a_new_grant_is_late() {
        let booted = "--add-opens a/b=c --illegal-native-access=deny";
        let mut options = parse(&format!("--illegal-native-access=allow {booted} --add-opens d/e=f")).unwrap();
        options.find_late_grants(&parse(booted).unwrap());
        assert_eq!(options.late_grants, [("jdk.module.addopens.0".into(), "d/e=f".into())]);
    }
}
