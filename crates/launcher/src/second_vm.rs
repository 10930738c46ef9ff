//! Serves as the `bin/java` of an executable's `java.home`.
//!
//! It boots the embedded JDK with no image, and with none of the build's options. The program's files show where they do
//! in the parent, so a class path may name them along with real ones.

use std::convert::Infallible;
use std::ffi::OsString;

use classpath::{Archive, Error, JImage, Result};
use image_format::JDK_HOME;
use jdk::sys::process::is_privileged;
use jdk::sys::{installed, omitted, second_vm};
use jdk::{Entry, Options};

use crate::java_command::{Action, JavaCommand, boot_failure, is_source};
use crate::settings::embedded_path;

pub(crate) fn run(
    archive: &Archive,
    classes: JImage,
    line: Vec<OsString>,
    boot_and_run: impl FnOnce(Options, jit::Settings, JImage, &Entry, &[OsString]) -> Result<Infallible>,
) -> Result<Infallible> {
    check_permission()?;
    let mut command = JavaCommand::parse(line)?;
    if command.jdk.is_some() {
        return Err(Error::new("cannot use `--jdk`", "an executable has its own JDK", "leave the option out"));
    }
    if matches!(&command.action, Action::Run { entry: Entry::Class(name), .. } if is_source(name)) {
        command.compile_in_vm(None)?;
    }
    let (mut options, compiler) = (command.java.options, command.java.compiler);
    options.java_home = embedded_path(JDK_HOME);
    // The library's ready-made list has the modules that the build left out. This makes it read the descriptors.
    options.set_property("jdk.system.module.finder.disableFastPath", "true");
    keep_folder_rules(&mut options);
    let Err(error) = match command.action {
        Action::FullVersion(print) => {
            let release = archive.file(format!("{JDK_HOME}/release")).and_then(|file| file.read_all().ok());
            let release = String::from_utf8_lossy(release.as_deref().unwrap_or_default());
            let version = release.lines().find_map(|line| line.strip_prefix("JAVA_RUNTIME_VERSION="));
            print(version.unwrap_or_default().trim_matches('"'));
            std::process::exit(0)
        }
        Action::Query(query) => query.answer(options, classes),
        Action::Run { entry, arguments, is_dry } => {
            check_modules(&classes, &entry, &options)?;
            if !is_dry {
                let Err(error) = boot_and_run(options, compiler, classes, &entry, &arguments);
                let hint = format!("{}; for a module of the JDK, build with `--add-modules`", error.hint);
                return Err(Error { hint, ..error });
            }
            jdk::dry_run(options, classes, &entry)
        }
    };
    Err(boot_failure(&error))
}

/// Has a VM that boots from the archive read the program's folders as one that starts from the image does.
pub(crate) fn keep_folder_rules(options: &mut Options) {
    options.class_path = options.class_path.as_deref().map(installed::for_loader);
    if let Some(path) = options.property("jdk.module.path").map(installed::for_loader) {
        options.set_property("jdk.module.path", path);
    }
}

#[expect(unsafe_code, reason = "changes the environment")]
fn check_permission() -> Result<()> {
    let refuse = |cause: &str, hint: &str| Err(Error::new("cannot start a second VM", cause, hint));
    if is_privileged() {
        return refuse("this executable is set-user-ID, and would run anyone's classes", "start another `java`");
    } else if !second_vm::is_available() {
        return refuse("this executable was built with `--closed-world`", "build it without that option");
    } else if std::env::var_os(second_vm::VARIABLE).is_none() {
        let cause = format!("the variable {} did not reach it", second_vm::VARIABLE);
        return refuse(&cause, "start `java` with nothing in between that clears the environment");
    }
    // SAFETY: the process has no other thread yet.
    unsafe { std::env::remove_var(second_vm::VARIABLE) };
    Ok(())
}

/// The library would only say that it does not find the module.
fn check_modules(classes: &JImage, entry: &Entry, options: &Options) -> Result<()> {
    let added = options.properties.iter().filter(|(name, _)| name.starts_with("jdk.module.addmods."));
    let main = if let Entry::Module(name) = entry { name.split('/').next() } else { None };
    let mut named = main.into_iter().chain(added.flat_map(|(_, list)| list.split(',')));
    let Some(module) = named.find(|module| !classes.has_module(module) && omitted::has_module(module)) else {
        return Ok(());
    };
    let cause = format!("this executable lacks the module {module}");
    Err(Error::new("cannot start a second VM", cause, format!("build it with `--add-modules {module}`")))
}
