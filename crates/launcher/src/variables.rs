//! The environment variables that hold VM options.

use std::ffi::OsString;

use classpath::Result;
use jdk::sys::process::is_privileged;

use crate::argfile;

/// In the order in which they apply. The command line, or an executable's build, comes after the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variable {
    Tool,
    Launcher,
    /// The only one that is not meant for every JVM of a machine.
    Goblet,
    Overriding,
}

impl Variable {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Tool => "JAVA_TOOL_OPTIONS",
            Self::Launcher => "JDK_JAVA_OPTIONS",
            Self::Goblet => "GOBLET_OPTS",
            Self::Overriding => "_JAVA_OPTIONS",
        }
    }

    /// Announces `java`'s variables as it does, since they change a program from afar.
    pub(crate) fn words(self) -> Result<Vec<OsString>> {
        let name = self.name();
        // Options can write files and load code, so the user of a privileged process must not choose any.
        let Some(value) = std::env::var_os(name).filter(|_| !is_privileged()) else { return Ok(Vec::new()) };
        let text = value.to_string_lossy();
        match self {
            Self::Goblet => {}
            Self::Launcher => eprintln!("NOTE: Picked up {name}: {text}"),
            Self::Tool | Self::Overriding => eprintln!("Picked up {name}: {text}"),
        }
        Ok(argfile::split_variable(&text, name)?.into_iter().map(OsString::from).collect())
    }

    /// The words, with each file of options replaced by its own.
    pub(crate) fn options(self) -> Result<Vec<String>> {
        let mut options = Vec::new();
        for word in self.words()? {
            let words = argfile::expand(&word)?.unwrap_or_else(|| vec![word]);
            options.extend(words.iter().map(|word| word.to_string_lossy().into_owned()));
        }
        Ok(options)
    }
}
