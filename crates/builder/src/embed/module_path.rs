//! Finds the modules on a module path, as `ModuleFinder.of` does.

use std::path::{Path, PathBuf};

use classpath::{Error, Folder, Jar, ModuleDescriptor, Result, Source};

const DESCRIPTOR: &str = "module-info.class";

#[derive(Default)]
pub(crate) struct ModulePath {
    /// One for each module.
    pub(crate) sources: Vec<Source>,
    pub(crate) names: Vec<String>,
}

impl ModulePath {
    /// Each of `paths` is a module, or a folder of modules.
    pub(crate) fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut found = Self::default();
        for path in paths {
            if path.is_dir() && !path.join(DESCRIPTOR).is_file() {
                let children = path.read_dir().into_iter().flatten().flatten();
                let mut children: Vec<PathBuf> = children.map(|child| child.path()).collect();
                children.sort();
                children.iter().try_for_each(|child| found.add(child))?;
            } else {
                found.add(path)?;
            }
        }
        Ok(found)
    }

    fn add(&mut self, path: &Path) -> Result<()> {
        let source = match path.extension() {
            _ if path.join(DESCRIPTOR).is_file() => Source::Folder(Folder::new(path)),
            Some(extension) if extension == "jar" => Source::Jar(Box::new(Jar::open(path)?)),
            _ => return Ok(()),
        };
        let name = match (source.read(DESCRIPTOR)?, &source) {
            (Some(descriptor), _) => {
                ModuleDescriptor::parse(&descriptor).map(|module| module.name).map_err(|error| {
                    Error::new(
                        format!("cannot read the module `{}`", path.display()),
                        error.to_string(),
                        "compile it again",
                    )
                })?
            }
            (None, Source::Jar(jar))
                if let Some(name) = jar.manifest().and_then(|it| it.get("Automatic-Module-Name")) =>
            {
                name.to_owned()
            }
            (None, _) => automatic_name(&path.file_stem().unwrap_or_default().to_string_lossy()),
        };
        self.names.push(name);
        self.sources.push(source);
        Ok(())
    }
}

/// The name without its version, which starts at the first hyphen that digits and then a dot or the end follow.
fn automatic_name(stem: &str) -> String {
    let starts_version = |&(hyphen, _): &(usize, &str)| {
        let rest = &stem[hyphen + 1..];
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        after.len() < rest.len() && (after.is_empty() || after.starts_with('.'))
    };
    let name = &stem[..stem.match_indices('-').find(starts_version).map_or(stem.len(), |(hyphen, _)| hyphen)];
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_jar_is_named_after_its_file() {
        let names = ["foo-bar", "foo-bar-1.2.3-SNAPSHOT", "log4j-2x_api-7", "_odd..name-"].map(automatic_name);
        assert_eq!(names, ["foo.bar", "foo.bar", "log4j.2x.api", "odd.name"]);
    }
}
