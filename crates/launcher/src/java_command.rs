//! A whole command line of `java`, with the options that its variables add.

use std::ffi::OsString;
use std::path::PathBuf;

use classpath::{Error, Result};
use jdk::{Entry, Query};

use crate::argfile;
use crate::java_line::{JavaLine, SEE_HELP, Words, text};
use crate::settings::check_options;
use crate::variables::Variable;

const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher";

pub fn is_source(name: &str) -> bool {
    name.ends_with(".java")
}

pub fn boot_failure(error: &jdk::BootError) -> Error {
    Error::new("cannot start the VM", error.to_string(), error.remedy())
}

pub enum Action {
    /// With the function that prints a version as it was asked for.
    FullVersion(fn(&str)),
    Query(Query),
    Run {
        entry: Entry,
        arguments: Vec<OsString>,
        is_dry: bool,
    },
}

pub struct JavaCommand {
    pub java: JavaLine,
    /// What `--jdk` named.
    pub jdk: Option<PathBuf>,
    pub action: Action,
}

impl JavaCommand {
    pub fn parse(line: Vec<OsString>) -> Result<Self> {
        let (mut java, mut jdk, mut release, mut is_dry) = (JavaLine::default(), None, None, false);
        java.take_variable(Variable::Tool)?;
        java.take_variable(Variable::Launcher)?;
        let mut words = Words::new(Variable::Goblet.words()?.into_iter().chain(split_interpreter_line(line)));
        let action = loop {
            if let Some(entry) = java.program.take() {
                break Action::Run { entry, arguments: words.into_rest(), is_dry };
            }
            let no_program =
                || Error::new("nothing to run", "the command names no jar, class, module or source file", SEE_HELP);
            let word = text(words.next_word()?.ok_or_else(no_program)?)?;
            match word.as_str() {
                "--jdk" => jdk = Some(words.value_of(&word)?.into()),
                _ if let Some(folder) = word.strip_prefix("--jdk=") => jdk = Some(folder.into()),
                "--source" => release = Some(words.value_of(&word)?),
                _ if let Some(number) = word.strip_prefix("--source=") => release = Some(number.to_owned()),
                "--dry-run" => is_dry = true,
                "--disable-@files" => words.is_literal = true,
                "--full-version" => break Action::FullVersion(|version| println!("openjdk {version}")),
                "-fullversion" => break Action::FullVersion(|version| eprintln!("openjdk full version \"{version}\"")),
                _ if let Some(query) = query(&word, &mut words)? => break Action::Query(query),
                _ if !word.starts_with('-') => java.program = Some(Entry::Class(word)),
                _ if java.take(&word, &mut words)? => {}
                _ => {
                    let cause = format!("`{word}` is not an option");
                    return Err(Error::new("cannot read the command line", cause, SEE_HELP));
                }
            }
        };
        if !matches!(action, Action::FullVersion(_)) {
            java.take_variable(Variable::Overriding)?;
            check_options(&java.options)?;
        }
        let mut command = Self { java, jdk, action };
        // `--source` takes a file of any name, which `javac` does not.
        release.map_or(Ok(()), |release| command.compile_in_vm(Some(&release))).map(|()| command)
    }

    /// Leaves the program, which must be a source file, to the JDK's own launcher.
    pub(crate) fn compile_in_vm(&mut self, release: Option<&str>) -> Result<()> {
        let Action::Run { entry, arguments, .. } = &mut self.action else { return Ok(()) };
        let Entry::Class(file) = std::mem::replace(entry, Entry::Module(SOURCE_LAUNCHER.to_owned())) else {
            return Err(Error::new("cannot use `--source`", "the program is no source file", "leave the option out"));
        };
        arguments.insert(0, file.into());
        let release = release.map(|release| format!("-Djdk.internal.javac.source={release}"));
        let mut options = release.as_deref().into_iter().chain(["--add-modules=ALL-DEFAULT"]);
        options.try_for_each(|option| self.java.take(option, &mut Words::default()).map(drop))
    }
}

/// The kernel passes all that follows the program in a script's `#!` line as one word.
fn split_interpreter_line(mut line: Vec<OsString>) -> Vec<OsString> {
    if line.first().is_some_and(|word| word.as_encoded_bytes().starts_with(b"--source ")) {
        line.splice(..1, argfile::split(line[0].as_encoded_bytes()));
    }
    line
}

fn query(word: &str, words: &mut Words) -> Result<Option<Query>> {
    Ok(match word {
        "-version" | "--version" => Some(Query::Version { on_stderr: word == "-version" }),
        "--validate-modules" => Some(Query::Validation),
        "--list-modules" => Some(Query::Modules),
        "-d" | "--describe-module" => Some(Query::Module(words.value_of(word)?)),
        _ => word.strip_prefix("--describe-module=").map(|name| Query::Module(name.to_owned())),
    })
}
