//! `goblet run`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use classpath::{Jar, Jdk, Result};
use jdk::Entry;
use launcher::java_line::{JavaLine, text};
use launcher::{Action, JavaCommand, boot_failure, is_source};

use crate::source;

/// Under this name, goblet is `goblet run`.
pub(crate) const LAUNCHER: &str = "java";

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
  -Xlog:<TAGS>[:<FILE>]    Log gc*, safepoint, class+load or exceptions
      --source <RELEASE>   Run a source file of any name, such as a script that starts with #!
      --dry-run            Load the main class, and run nothing
      --version, --list-modules, --describe-module <NAME>, --validate-modules

Examples:
  goblet run Hello.java
  goblet run -Xmx1g -jar app.jar --port 8080";

/// `jdk` is the one to use unless the line names another.
pub(crate) fn run(line: Vec<OsString>, jdk: Option<PathBuf>) -> Result<()> {
    let JavaCommand { mut java, jdk: named, action } = JavaCommand::parse(line)?;
    let jdk = Jdk::find(named.or(jdk).as_deref())?;
    java.options.java_home = text(jdk.home().into())?;
    let (entry, arguments, is_dry) = match action {
        Action::FullVersion(print) => {
            print(jdk.release_property("JAVA_RUNTIME_VERSION").unwrap_or(jdk.version()));
            return Ok(());
        }
        Action::Query(query) => {
            let Err(error) = query.answer(java.options, jdk.open_image()?);
            return Err(boot_failure(&error));
        }
        Action::Run { entry, arguments, is_dry } => (entry, arguments, is_dry),
    };
    let mut is_watched = tools::watches_from_start(&java.options);
    let entry = match entry {
        Entry::Jar(path) => {
            let jar = Jar::open(Path::new(&path))?;
            is_watched |= tools::has_launcher_agent(&jar);
            jar.main_class().map(|_| Entry::Jar(path))?
        }
        Entry::Class(name) if is_source(&name) => {
            let compiled = source::compile(&jdk, Path::new(&name), &java)?;
            let main = compiled.main_class.clone();
            let paths = [text(compiled.keep_until_exit().into())?].into_iter().chain(java.options.class_path.take());
            java.options.class_path = Some(paths.collect::<Vec<_>>().join(":"));
            Entry::Class(main)
        }
        entry => entry,
    };
    let JavaLine { options, compiler, .. } = java;
    if is_dry {
        let Err(error) = jdk::dry_run(options, jdk.open_image()?, &entry);
        return Err(boot_failure(&error));
    }
    // The other modes are for testing the interpreter and the compiler, which compiled code in an image would bypass.
    // A profile would list all that the image holds.
    if compiler.mode == jit::Mode::Mixed
        && compiler.record_profile.is_none()
        && options.shares
        && !is_watched
        && let Some(image) = builder::cached_jdk_image(&jdk, &options, &entry)
    {
        let Err(error) = image.run(&jdk, options, compiler, &entry, &arguments);
        return Err(error);
    }
    let Err(error) = launcher::boot_and_run(options, compiler, jdk.open_image()?, &entry, &arguments);
    Err(error)
}
