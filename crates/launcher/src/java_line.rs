//! The part of a command line that follows `java`'s syntax.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::PathBuf;

use classpath::{Error, Result};
use jdk::Entry;

use crate::argfile;
use crate::variables::Variable;

/// Words, with each `@argfile` replaced as it is reached. A file cannot name another.
#[derive(Default)]
pub struct Words {
    expanded: VecDeque<OsString>,
    rest: VecDeque<OsString>,
    /// `--disable-@files`.
    pub(crate) is_literal: bool,
}

impl Words {
    pub fn new(words: impl IntoIterator<Item = OsString>) -> Self {
        Self { expanded: VecDeque::new(), rest: words.into_iter().collect(), is_literal: false }
    }

    pub fn next_word(&mut self) -> Result<Option<OsString>> {
        while self.expanded.is_empty() {
            let Some(word) = self.rest.pop_front() else { break };
            let contents = if self.is_literal && word.as_encoded_bytes().starts_with(b"@") {
                None
            } else {
                argfile::expand(&word)?
            };
            self.expanded = contents.unwrap_or_else(|| vec![word]).into();
        }
        Ok(self.expanded.pop_front())
    }

    /// The value that must follow `option`.
    pub fn value_of(&mut self, option: &str) -> Result<String> {
        let missing =
            || Error::new("cannot read the command line", format!("`{option}` needs a value after it"), SEE_HELP);
        text(self.next_word()?.ok_or_else(missing)?)
    }

    /// What is left, as it was written.
    pub fn into_rest(self) -> Vec<OsString> {
        self.expanded.into_iter().chain(self.rest).collect()
    }
}

pub const SEE_HELP: &str = "`goblet build --help` and `goblet run --help` list the options";

pub fn text(word: OsString) -> Result<String> {
    word.into_string().map_err(|word| {
        Error::new(
            format!("cannot use `{}`", word.display()),
            "it is not valid UTF-8",
            "rename the file, or link to it",
        )
    })
}

#[derive(Default)]
pub struct JavaLine {
    /// What `-jar` or `-m` named.
    pub program: Option<Entry>,
    pub options: jdk::Options,
    pub compiler: jit::Settings,
    /// The options other than paths, each as one word.
    pub vm_options: Vec<String>,
}

impl JavaLine {
    /// Takes `word`, with its value from `words`, if it is an option of `java`.
    pub fn take(&mut self, word: &str, words: &mut Words) -> Result<bool> {
        match word.split_once('=').filter(|_| word.starts_with("--")).unwrap_or((word, "")) {
            ("-jar", _) => self.program = Some(Entry::Jar(words.value_of(word)?)),
            ("-m" | "--module", "") => self.program = Some(Entry::Module(words.value_of(word)?)),
            ("--module", name) => self.program = Some(Entry::Module(name.to_owned())),
            _ if self.compiler.apply(word) => {
                self.options.vm_arguments.push(word.to_owned());
                self.vm_options.push(word.to_owned());
            }
            (name, _) => {
                let (known, mut failure) = (self.options.vm_arguments.len(), None);
                let mut value = std::iter::from_fn(|| words.value_of(word).map_err(|error| failure = Some(error)).ok());
                let taken = self.options.apply(word, &mut value);
                let invalid =
                    |error: jdk::OptionError| Error::new("cannot read the command line", error.to_string(), SEE_HELP);
                let taken = taken.map_err(|error| failure.unwrap_or_else(|| invalid(error)))?;
                if !matches!(name, "-p" | "--module-path") {
                    self.vm_options.extend_from_slice(&self.options.vm_arguments[known..]);
                }
                self.options.warn();
                return Ok(taken);
            }
        }
        Ok(true)
    }

    /// Takes what one of `java`'s variables holds, which must be options and nothing else.
    pub(crate) fn take_variable(&mut self, variable: Variable) -> Result<()> {
        let mut words = Words::new(variable.words()?);
        while let Some(word) = words.next_word()?.map(text).transpose()? {
            if !self.take(&word, &mut words)? || self.program.is_some() {
                let failure = format!("cannot use `{word}` in {}", variable.name());
                return Err(Error::new(failure, "it is not a VM option", "correct it or leave it out"));
            }
        }
        Ok(())
    }

    pub fn module_path(&self) -> Vec<PathBuf> {
        self.options.property("jdk.module.path").map_or_else(Vec::new, |path| std::env::split_paths(path).collect())
    }
}
