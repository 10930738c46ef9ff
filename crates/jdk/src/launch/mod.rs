//! Boots the class library, finds and runs `main`, and ends the VM.

mod boot;
mod boot_classes;
mod natives;
mod out_of_memory;
mod query;

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use classpath::JImage;
use vm::bindings::launcher_helper;
use vm::{Class, Env, Handle, Known, Link, Method, Result, Value, thread};

pub use self::boot::{BootError, append_to_boot_class_path, boot, configure};
pub use self::query::dry_run;
use crate::lang::system::exit;
use crate::process::shut_down;
use crate::resume::missing_module;
use crate::sys::directory::Directory;
use crate::sys::path;
use crate::{Options, reflect};

/// How the command line names the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Class(String),
    Jar(String),
    /// `module` or `module/class`.
    Module(String),
}

impl Entry {
    /// The mode that `LauncherHelper` knows it by, and its text.
    fn parts(&self) -> (i32, &str) {
        match self {
            Self::Class(name) => (1, name),
            Self::Jar(path) => (2, path),
            Self::Module(name) => (3, name),
        }
    }
}

impl Options {
    /// Sets the properties that tell the library where the program is, as `java`'s launcher does.
    pub fn set_entry(&mut self, entry: &Entry, arguments: &[OsString]) {
        let given =
            self.class_path.clone().or_else(|| std::env::var("CLASSPATH").ok()).map(|path| expand_wildcards(&path));
        let class_path = match entry {
            Entry::Class(_) => given.unwrap_or_else(|| ".".into()),
            Entry::Jar(path) => path.clone(),
            Entry::Module(name) => {
                self.set_property("jdk.module.main", name.split_once('/').map_or(name.as_str(), |(module, _)| module));
                given.unwrap_or_default()
            }
        };
        self.set_property("java.class.path", class_path);
        let words = arguments.iter().map(|argument| format!(" {}", argument.display()));
        self.set_property("sun.java.command", entry.parts().1.to_owned() + &words.collect::<String>());
    }
}

fn expand_wildcards(class_path: &str) -> String {
    // With the jars that an executable shows there.
    let list = |folder: &Path| {
        let names = Directory::open(&path::c_string(folder.as_os_str().as_bytes())).into_iter().flatten().flatten();
        names.map(OsString::from_vec).collect()
    };
    let expand = |element: &str| match element.ends_with('*') {
        true => classpath::expand_wildcard(element.into(), list).iter().map(|jar| jar.display().to_string()).collect(),
        false => vec![element.to_owned()],
    };
    class_path.split(':').flat_map(expand).collect::<Vec<_>>().join(":")
}

/// A program that is loaded, but not initialized.
#[derive(Clone, Copy, Debug)]
pub struct Main {
    pub class: Link<Class>,
    /// It may be inherited, an instance method, and without parameters (JLS 12.1.4).
    pub method: Link<Method>,
}

/// Does what `java` does, and returns only if the VM does not start. `prepare` runs between the boot and the program.
pub fn run(
    mut options: Options,
    classes: JImage,
    extensions: vm::Extensions,
    entry: &Entry,
    arguments: &[OsString],
    prepare: impl FnOnce(&mut Env) + Send,
) -> std::result::Result<Infallible, BootError> {
    options.set_entry(entry, arguments);
    thread::with_stack(options.stack_size, || {
        let mut env = boot(configure(options, classes, extensions))?;
        prepare(&mut env);
        match load_main(&mut env, entry) {
            Ok(main) => run_main(&mut env, main, arguments),
            Err(throw) => end(&mut env, Err(throw)),
        }
    })
}

/// If there is no such program, the library says so in `java`'s words and ends the process.
pub fn load_main(env: &mut Env, entry: &Entry) -> Result<Main> {
    env.scope(|env| {
        let (mode, name) = entry.parts();
        let arguments = [true.into(), mode.into(), env.new_string(name)?.into()];
        let class = launcher_helper::CHECK_AND_LOAD_MAIN.call(env, &arguments)?;
        let class = class.object().expect("the launcher exits rather than return null").as_class();
        let descriptor = if launcher_helper::NO_ARG_MAIN.get(env) { "()V" } else { "([Ljava/lang/String;)V" };
        Ok(Main { class, method: env.method(class, "main", descriptor)? })
    })
}

/// Runs the program on the main thread, waits for its other threads, and ends the process.
pub fn run_main(env: &mut Env, main: Main, arguments: &[OsString]) -> ! {
    let outcome = env.scope(|env| query::print_preludes(env).and_then(|()| call_main(env, main, arguments)));
    end(env, outcome)
}

fn call_main(env: &mut Env, Main { class, method }: Main, arguments: &[OsString]) -> Result<()> {
    let strings = [reflect::new_array_of(env, Known::String.class(), arguments, |env, word| decode(env, word))?.into()];
    let parameters: &[Value] = if method.descriptor == "()V" { &[] } else { &strings };
    env.initialize(class)?;
    if method.is_static() {
        return env.call(method, parameters).map(drop);
    }
    let (instance, constructor) = (env.new_instance(class)?, env.method(class, "<init>", "()V")?);
    env.call(constructor, &[instance.into()])?;
    env.call_virtual(method, instance, parameters).map(drop)
}

/// Arguments are in the encoding of the locale, which agrees with ASCII.
fn decode<'s>(env: &mut Env<'s>, argument: &OsStr) -> Result<Handle<'s>> {
    if let Some(text) = argument.to_str().filter(|text| text.is_ascii()) {
        return env.new_string(text);
    }
    let arguments = [true.into(), env.new_primitive_array(argument.as_bytes())?.into()];
    let string = launcher_helper::MAKE_PLATFORM_STRING.call(env, &arguments)?;
    Ok(string.object().expect("the launcher exits rather than return null"))
}

/// Runs the program in a guest isolate, up to the end of its shutdown hooks, and returns its status.
pub fn run_main_as_guest(env: &mut Env, main: Main, arguments: &[OsString]) -> i32 {
    let outcome = env.scope(|env| call_main(env, main, arguments));
    shut_down(env, outcome, missing_module::hint)
}

/// Ends the process once the main thread has had this outcome.
pub fn end(env: &mut Env, outcome: Result<()>) -> ! {
    let status = shut_down(env, outcome, missing_module::hint);
    exit(env, status)
}
