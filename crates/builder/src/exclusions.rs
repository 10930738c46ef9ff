//! Takes resources and service providers out of the program's jars and folders, as GraalVM's options ask.
//!
//! A provider that a module declares is not in a file. `ModuleProviders.java` takes that out.

use classpath::{Changes, Result, Source};

use crate::requests::Requests;

const SERVICES: &str = "META-INF/services/";

#[derive(Clone, Debug, Default)]
pub struct Exclusions {
    pub resources: Requests,
    /// Binary names.
    pub providers: Vec<String>,
}

impl Exclusions {
    /// A folder must have been restricted to its share.
    pub(crate) fn apply<'a>(&self, sources: impl Iterator<Item = &'a mut Source>) -> Result<()> {
        if self.resources == Requests::default() && self.providers.is_empty() {
            return Ok(());
        }
        let is_excluded = self.resources.resource_filter()?;
        for source in sources {
            let mut changes = Changes::new();
            for name in source.files()? {
                if name.starts_with(SERVICES) {
                    let rest = self.without_providers(&source.read(&name)?.unwrap_or_default());
                    changes.extend(rest.map(|rest| (name, Some(rest))));
                } else if is_resource(&name) && is_excluded(&name) {
                    changes.insert(name, None);
                }
            }
            source.change(changes)?;
        }
        Ok(())
    }

    /// The other lines of a provider-configuration file, if it names one of the providers.
    fn without_providers(&self, file: &[u8]) -> Option<Vec<u8>> {
        let stays = |line: &&[u8]| {
            let name = line.split(|&byte| byte == b'#').next().unwrap_or_default().trim_ascii();
            !self.providers.iter().any(|provider| provider.as_bytes() == name)
        };
        let lines = file.split_inclusive(|byte| b"\r\n".contains(byte));
        Some(lines.filter(stays).collect::<Vec<_>>().concat()).filter(|rest| rest.len() < file.len())
    }
}

/// To GraalVM, classes are no resources. The manifest says how to find them, and the build wrote goblet's own files.
fn is_resource(name: &str) -> bool {
    !name.ends_with(".class")
        && !name.eq_ignore_ascii_case("META-INF/MANIFEST.MF")
        && !name.starts_with("META-INF/goblet/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_of_excluded_providers_go() {
        let exclusions = Exclusions { providers: vec!["a.B".into()], ..Exclusions::default() };
        assert_eq!(exclusions.without_providers(b"a.BC\r a.B\t# slow\na.D\na.B").unwrap(), b"a.BC\ra.D\n");
        assert_eq!(exclusions.without_providers(b"# a.B\na.C\n"), None);
    }
}
