//! `goblet run`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use builder::Program;
use classpath::{Error, Jar, Jdk, Result};
use jdk::{Entry, Query};
use launcher::Variable;

use crate::java_line::{JavaLine, SEE_HELP, Words, text};
use crate::source;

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
      --version, --list-modules, --describe-module <NAME>

Examples:
  goblet run Hello.java
  goblet run -Xmx1g -jar app.jar --port 8080";

pub(crate) fn run(line: Vec<OsString>) -> Result<()> {
    let (mut java, mut jdk) = (JavaLine::default(), None::<PathBuf>);
    java.take_variable(Variable::Tool)?;
    java.take_variable(Variable::Launcher)?;
    let mut words = Words::new(Variable::Goblet.words()?.into_iter().chain(line));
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
    let entry = match program {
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
    let arguments = words.into_rest();
    let start = |env: &mut vm::Env| launcher::start_jit(env, compiler.clone());
    // The other modes are for testing the interpreter and the compiler, which compiled code in an image would bypass.
    // A profile would list all that the image holds.
    if compiler.mode == jit::Mode::Mixed
        && compiler.record_profile.is_none()
        && options.shares
        && let Some(image) = builder::cached_jdk_image(&jdk, &options)
    {
        let Err(error) = image.run(&jdk, options, &compiler, &entry, &arguments, start);
        return Err(error);
    }
    let Err(error) = jdk::run(options, jdk.open_image()?, launcher::EXTENSIONS, &entry, &arguments, start);
    Err(boot_failure(&error))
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
        "--list-modules" => Some(Query::Modules),
        "-d" | "--describe-module" => Some(Query::Module(words.value_of(word)?)),
        _ => word.strip_prefix("--describe-module=").map(|name| Query::Module(name.to_owned())),
    })
}
