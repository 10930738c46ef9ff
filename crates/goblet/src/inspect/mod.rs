//! `goblet inspect`.

mod classes;
mod executable;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use classfile::printable;
use classpath::{Error, Result};

pub(crate) use self::executable::write_report;

pub(crate) const USAGE: &str = "\
goblet inspect [OPTIONS] FILE.class
       goblet inspect [OPTIONS] [-cp PATH] CLASS[.METHOD]
       goblet inspect [OPTIONS] APP.jar [CLASS[.METHOD]]
       goblet inspect [OPTIONS] EXECUTABLE";

pub(crate) const HELP: &str = "\
A class is listed in full. A method is compiled, and shown after each step. A jar alone lists its classes.
A class is looked for on the class path, then in the JDK.

Examples:
  goblet inspect Hello.class
  goblet inspect -cp app.jar com.example.Main
  goblet inspect java.lang.String.hashCode
  goblet inspect Hello.class --method main --html main.html
  goblet inspect ./tool
  goblet inspect ./tool --why java.util.Formatter
  goblet inspect ./tool --sbom > tool.cdx.json";

const OF_CLASSES: &str = "For classes and methods";
const OF_EXECUTABLES: &str = "For executables";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A class file, a jar, an executable, or the name of a class or a method
    #[arg(value_hint = ValueHint::AnyPath)]
    target: PathBuf,
    /// After a jar or a folder, a class or a method in it
    name: Option<String>,
    /// Write one web page about the method or the executable, instead of text
    #[arg(long, value_name = "FILE", group = "view")]
    html: Option<PathBuf>,
    /// The folders and jars to search, also as -cp [default: CLASSPATH, or the current folder]
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath, help_heading = OF_CLASSES)]
    class_path: Option<OsString>,
    /// Compile the methods with this name, or the one with a descriptor too: `indexOf(I)I`
    #[arg(long, value_name = "NAME", help_heading = OF_CLASSES)]
    method: Option<String>,
    /// Compile as for hot code on this processor, with deeper inlining and unrolled or vector loops
    #[arg(long, help_heading = OF_CLASSES)]
    hot: bool,
    /// Compile for this machine: aarch64-linux or x86_64-linux [default: this one]
    #[arg(long = "target", value_name = "MACHINE", value_parser = crate::machine::parse, help_heading = OF_CLASSES)]
    target_machine: Option<target::Architecture>,
    /// The JDK 25 to use, before JAVA_HOME, PATH and the usual folders
    #[arg(long, value_name = "FOLDER", help_heading = OF_CLASSES)]
    jdk: Option<PathBuf>,
    /// Say why it has this class or JDK module, and when the class is initialized
    #[arg(long, value_name = "NAME", group = "view", help_heading = OF_EXECUTABLES)]
    why: Option<String>,
    /// List the classes of its image, with tabs between the columns
    #[arg(long, group = "view", help_heading = OF_EXECUTABLES)]
    classes: bool,
    /// Print a bill of materials, as CycloneDX JSON
    #[arg(long, group = "view", help_heading = OF_EXECUTABLES)]
    sbom: bool,
    /// Print the licence notices that it carries
    #[arg(long, visible_alias = "licenses", group = "view", help_heading = OF_EXECUTABLES)]
    licences: bool,
}

/// Gives `java`'s spellings of the class path option the one that the parser can take.
pub(crate) fn respell(words: &mut [OsString]) {
    for word in words.iter_mut().filter(|word| *word == "-cp" || *word == "-classpath") {
        *word = "--class-path".into();
    }
}

pub(crate) fn inspect(arguments: &Arguments) -> Result<()> {
    // An error may quote a class file.
    let escape = |text: String| printable(&text).into_owned();
    dispatch(arguments)
        .map_err(|Error { failure, cause, hint }| Error::new(escape(failure), escape(cause), escape(hint)))
}

fn dispatch(arguments: &Arguments) -> Result<()> {
    let Arguments { target, name, class_path, method, hot, why, classes, sbom, licences, .. } = arguments;
    let start = start_of(target)?;
    let refuse = |options: &[(&str, bool)], kind: &str| match options.iter().find(|(_, is_given)| *is_given) {
        Some((option, _)) => Err(cannot_inspect(target, format!("{option} is not for {kind}"), SEE_HELP)),
        None => Ok(()),
    };
    if start.starts_with(b"\x7fELF") {
        let options = [("`-cp`", class_path.is_some()), ("`--method`", method.is_some()), ("`--hot`", *hot)];
        refuse(&options, "an executable")?;
        refuse(&[("a name without `--why`", name.is_some())], "an executable")?;
        return executable::inspect(arguments);
    }
    let options =
        [("`--why`", why.is_some()), ("`--classes`", *classes), ("`--sbom`", *sbom), ("`--licences`", *licences)];
    refuse(&options, "anything but an executable that goblet built")?;
    classes::inspect(arguments, &start)
}

const SEE_HELP: &str = "`goblet inspect --help` has the options, and examples";

fn cannot_inspect(target: &Path, cause: impl Into<String>, hint: &str) -> Error {
    Error::new(format!("cannot inspect `{}`", target.display()), cause, hint)
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    cannot_inspect(path, error.to_string(), "check the path and its permissions")
}

/// The first bytes of `path`, if that is a regular file. Opening a pipe would wait for its writer.
fn start_of(path: &Path) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path).and_then(|file| file.take(4).read_to_end(&mut start)).map_err(|it| unreadable(path, &it))?;
    }
    Ok(start)
}

pub(crate) fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    let written = out.write_all(text.as_ref()).and_then(|()| out.flush());
    written.map_err(|error| Error::new("cannot write the output", error.to_string(), "send it somewhere else"))
}

/// Fails if a page cannot be written to `path`, or must not: a slip of `option` must not cost the user an input.
pub(crate) fn check_page(path: &Path, option: &str) -> Result<()> {
    if start_of(path).is_ok_and(|start| !start.is_empty() && !start.starts_with(b"<")) {
        let (failure, hint) =
            (format!("cannot write `{}`", path.display()), format!("name another file with `{option}`"));
        return Err(Error::new(failure, "that would replace a file that is no web page", hint));
    }
    builder::check_file(path, option)
}

fn write_page(path: &Path, page: &str, option: &str) -> Result<()> {
    check_page(path, option)?;
    builder::write_file(path, page.as_bytes(), option)
}
