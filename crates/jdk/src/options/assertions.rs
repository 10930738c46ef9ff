//! `-ea` and `-da`.

use super::Options;

/// Turns assertions on or off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssertionRule {
    pub scope: AssertionScope,
    pub enabled: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AssertionScope {
    /// Every class but the boot loader's.
    Program,
    /// A package and those below it.
    Package(String),
    Class(String),
}

impl Options {
    /// Whether assertions are on in the class with this dotted name. The narrowest rule wins, and then the latest.
    pub fn asserts_in(&self, class: &str, is_system: bool) -> bool {
        let ranked = self.assertions.iter().filter_map(|rule| {
            let narrowness = match &rule.scope {
                AssertionScope::Program => (!is_system).then_some(0),
                AssertionScope::Package(name) if name.is_empty() => (!class.contains('.')).then_some(1),
                AssertionScope::Package(name) => class.strip_prefix(name)?.starts_with('.').then_some(name.len()),
                AssertionScope::Class(name) => (name == class).then_some(usize::MAX),
            };
            Some((narrowness?, rule.enabled))
        });
        ranked.max_by_key(|&(narrowness, _)| narrowness).map_or(is_system && self.system_assertions, |rule| rule.1)
    }
}

impl AssertionRule {
    pub(super) fn parse(option: &str) -> Option<Self> {
        let (switch, target) = option.split_once(':').unwrap_or((option, ""));
        let enabled = match switch {
            "-ea" | "-enableassertions" => true,
            "-da" | "-disableassertions" => false,
            _ => return None,
        };
        let scope = match target.strip_suffix("...") {
            Some(package) => AssertionScope::Package(package.into()),
            None if target.is_empty() => AssertionScope::Program,
            None => AssertionScope::Class(target.into()),
        };
        Some(Self { scope, enabled })
    }
}

#[cfg(test)]
mod tests {
    use crate::options::tests::parse;

    #[test]
    fn the_narrowest_assertion_rule_wins() {
        let options = parse("-ea:a.b.Kept -da:a.b... -ea -ea:java.util... -da:...").unwrap();
        let program = ["a.b.Kept", "a.b.c.Other", "a.bc.Other", "Top"].map(|class| options.asserts_in(class, false));
        assert_eq!(program, [true, false, true, false]);
        assert_eq!(["java.util.List", "java.io.File"].map(|class| options.asserts_in(class, true)), [true, false]);
    }
}
