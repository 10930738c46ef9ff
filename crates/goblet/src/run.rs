//! `goblet run`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use builder::Program;
use classpath::{Error, Jar, Jdk, Result};
use jdk::{Entry, Query};
use launcher::Variable;

use crate::java_line::{JavaLine, SEE_HELP, Words, text};
use crate::source;

/// Under this name, goblet is `goblet run`.
pub(crate) const LAUNCHER: &str = "java";

/// `--source` takes a file of any name, which `javac` does not, so it is left to the JDK's own launcher.
const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher";

pub(crate) const USAGE: &str = "\
goblet run [OPTIONS] -jar APP.jar [ARGS]...
       goblet run [OPTIONS] -cp PATH MAIN [ARGS]...
       goblet run [OPTIONS] -p PATH -m MODULE[/MAIN] [ARGS]...
       goblet run [OPTIONS] Main.java [ARGS]...";

pub(crate) const HELP: &str = "\
The options are those of `java`, also from @argfiles, JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS, GOBLET_OPTS and
_JAVA_OPTIONS:
      --jdk <FOLDER>       The JDK 25 to use, before JAVA_HOME, PATH and the usual folders
  -D<NAME>=<VALUE>         Set a system property
  -Xmx, -Xms, -Xss<SIZE>   Size the heap and the stacks
  -ea, -da                 Turn assertions on or off
      --add-opens, --add-exports, --add-modules, --enable-native-access, --enable-preview
  -Xint, -Xcomp            Only interpret, or compile every method at its first call
  -Xshare:off              Boot the JDK instead of starting from its cached image
  -Xlog:exceptions, -Xlog:gc, -Xlog:class+load
      --source <RELEASE>   Run a source file of any name, such as a script that starts with #!
      --dry-run            Load the main class, and run nothing
      --version, --list-modules, --describe-module <NAME>, --validate-modules

Examples:
  goblet run Hello.java
  goblet run -Xmx1g -jar app.jar --port 8080";

/// `jdk` is the one to use unless the line names another.
pub(crate) fn run(line: Vec<OsString>, mut jdk: Option<PathBuf>) -> Result<()> {
    let (mut java, mut release, mut is_dry) = (JavaLine::default(), None, false);
    java.take_variable(Variable::Tool)?;
    java.take_variable(Variable::Launcher)?;
    let mut words = Words::new(Variable::Goblet.words()?.into_iter().chain(split_interpreter_line(line)));
    let program = loop {
        if let Some(program) = java.program.take() {
            break program;
        }
        let no_program =
            || Error::new("nothing to run", "the command names no jar, class, module or source file", SEE_HELP);
        let word = text(words.next()?.ok_or_else(no_program)?)?;
        if word == "--jdk" {
            jdk = Some(words.value_of(&word)?.into());
        } else if let Some(folder) = word.strip_prefix("--jdk=") {
            jdk = Some(folder.into());
        } else if word == "--source" {
            release = Some(words.value_of(&word)?);
        } else if let Some(number) = word.strip_prefix("--source=") {
            release = Some(number.to_owned());
        } else if word == "--dry-run" {
            is_dry = true;
        } else if word == "--disable-@files" {
            words.is_literal = true;
        } else if word == "-fullversion" || word == "--full-version" {
            let jdk = Jdk::find(jdk.as_deref())?;
            let version = jdk.release_property("JAVA_RUNTIME_VERSION").unwrap_or(jdk.version());
            match word.starts_with("--") {
                true => println!("openjdk {version}"),
                false => eprintln!("openjdk full version \"{version}\""),
            }
            return Ok(());
        } else if let Some(query) = query(&word, &mut words)? {
            finish_options(&mut java)?;
            let jdk = Jdk::find(jdk.as_deref())?;
            let options = jdk::Options { java_home: text(jdk.home().into())?, ..java.options };
            let Err(error) = query.answer(options, jdk.open_image()?);
            return Err(boot_failure(&error));
        } else if !word.starts_with('-') {
            break Program::Class(word);
        } else if !java.take(&word, &mut words)? {
            return Err(Error::new("cannot read the command line", format!("`{word}` is not an option"), SEE_HELP));
        }
    };
    finish_options(&mut java)?;
    let jdk = Jdk::find(jdk.as_deref())?;
    let mut arguments = words.into_rest();
    let entry = match program {
        Program::Class(file) if let Some(release) = &release => {
            for option in [&format!("-Djdk.internal.javac.source={release}"), "--add-modules=ALL-DEFAULT"] {
                java.take(option, &mut Words::default())?;
            }
            arguments.insert(0, file.into());
            Entry::Module(SOURCE_LAUNCHER.to_owned())
        }
        _ if release.is_some() => {
            return Err(Error::new("cannot use `--source`", "the program is no source file", "leave the option out"));
        }
        Program::Jar(path) => Jar::open(&path)?.main_class().and_then(|_| text(path.into())).map(Entry::Jar)?,
        Program::Module(name) => Entry::Module(name),
        Program::Class(name) if source::is_source(&name) => {
            let compiled = source::compile(&jdk, Path::new(&name), &java)?;
            let main = compiled.main_class.clone();
            let paths = [text(compiled.keep_until_exit().into())?].into_iter().chain(java.options.class_path.take());
            java.options.class_path = Some(paths.collect::<Vec<_>>().join(":"));
            Entry::Class(main)
        }
        Program::Class(name) => Entry::Class(name),
    };
    let JavaLine { mut options, compiler, .. } = java;
    options.java_home = text(jdk.home().into())?;
    if is_dry {
        let Err(error) = jdk::dry_run(options, jdk.open_image()?, &entry);
        return Err(boot_failure(&error));
    }
    // The other modes are for testing the interpreter and the compiler, which compiled code in an image would bypass.
    // A profile would list all that the image holds.
    if compiler.mode == jit::Mode::Mixed
        && compiler.record_profile.is_none()
        && options.shares
        && !tools::watches_from_start(&options)
        && let Some(image) = builder::cached_jdk_image(&jdk, &options)
    {
        let Err(error) = image.run(&jdk, options, compiler, &entry, &arguments);
        return Err(error);
    }
    let Err(error) = launcher::boot_and_run(options, compiler, jdk.open_image()?, &entry, &arguments);
    Err(error)
}

/// The kernel passes all that follows the program in a script's `#!` line as one word.
fn split_interpreter_line(mut line: Vec<OsString>) -> Vec<OsString> {
    if line.first().is_some_and(|word| word.as_encoded_bytes().starts_with(b"--source ")) {
        line.splice(..1, crate::argfile::split(line[0].as_encoded_bytes()));
    }
    line
}

fn finish_options(java: &mut JavaLine) -> Result<()> {
    java.take_variable(Variable::Overriding)?;
    launcher::check_options(&java.options)
}

fn boot_failure(error: &jdk::BootError) -> Error {
    Error::new("cannot start the VM", error.to_string(), error.remedy())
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
