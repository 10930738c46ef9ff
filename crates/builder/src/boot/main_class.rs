//! Loads the program's main class in the build's VM, and opens its jars there.

use classpath::{Error, Result};
use jdk::{Entry, Main};
use vm::bindings::{StaticMethod, class, class_loader, class_loaders, method_finder};
use vm::{Env, Handle, Value};

use crate::java::failure;
use crate::options::{BuildOptions, Program};

pub(super) fn load(env: &mut Env, entry: &Entry, options: &BuildOptions) -> Result<Main> {
    env.scope(|env| {
        let loader = open_jars(env).and_then(|()| loader(env, class_loader::GET_SYSTEM_CLASS_LOADER));
        let loader = loader.map_err(|throw| failure(env, "open the class path", throw))?;
        check_main_class(env, loader, options)?;
        jdk::load_main(env, entry).map_err(|throw| failure(env, "load the main class", throw))
    })
}

fn loader<'s>(env: &mut Env<'s>, getter: StaticMethod) -> vm::Result<Handle<'s>> {
    Ok(getter.call(env, &[])?.object().expect("the JDK has booted"))
}

/// A search that finds nothing makes the application's class loader open and index every jar, so that no run has to.
fn open_jars(env: &mut Env) -> vm::Result<()> {
    let loader = loader(env, class_loaders::APP_CLASS_LOADER)?;
    let absent = env.new_string("META-INF/goblet/absent")?;
    class_loader::FIND_RESOURCE.call(env, loader, &[absent.into()])?;
    jdk::resume::drop_manifest_entries(env)
}

/// The library's launcher would end the process with a message about the embedded copies, and without a remedy.
fn check_main_class<'s>(env: &mut Env<'s>, loader: Handle, options: &BuildOptions) -> Result<()> {
    let (name, place) = match &options.program {
        Program::Class(name) => {
            let paths: Vec<String> = options.class_path.iter().map(|path| path.display().to_string()).collect();
            (name.replace('/', "."), paths.join(":"))
        }
        Program::Jar(path) => (classpath::Jar::open(path)?.main_class()?, path.display().to_string()),
        Program::Module(_) => return Ok(()),
    };
    let find = |env: &mut Env<'s>| {
        let arguments = [env.new_string(&name)?.into(), false.into(), loader.into()];
        let class = class::FOR_NAME.call(env, &arguments)?;
        method_finder::FIND_MAIN_METHOD.call(env, &[class]).map(Value::object)
    };
    let (cause, hint) = match find(env).map_err(|throw| env.catch(throw)) {
        Ok(Some(_)) => return Ok(()),
        Ok(None) => (
            "it has no `main` method".to_owned(),
            "add `public static void main(String[] args)`, or name another class",
        ),
        Err(exception) => {
            let described = format!("{}: {}", exception.class(), env.message_of(exception).unwrap_or_default());
            match exception.class().java_name().trim_start_matches("java.lang.") {
                "ClassNotFoundException" => {
                    ("there is no such class".to_owned(), "check its name, with its package, and the class path")
                }
                "UnsupportedClassVersionError" => (described, "compile it with `--release 25` or lower"),
                "NoClassDefFoundError" => (described, "put the classes that it needs on the class path"),
                _ => (described, "compile it again"),
            }
        }
    };
    Err(Error::new(format!("cannot use the main class `{name}` in `{place}`"), cause, hint))
}
