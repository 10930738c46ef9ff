//! Gets goblet's runtime into Truffle's own class loader and package, where it can use what Truffle keeps to itself.
//!
//! The version of a Truffle plays no part. It fits if it has what the runtime uses, and asks for nothing more.

use std::path::Path;
use std::sync::Once;

use classfile::{ClassFile, bytecode};
use classpath::{Jar, Jdk};
use vm::bindings::system;
use vm::link::{self, Definition, Origin, define};
use vm::meta::{Constant, Use};
use vm::{Class, Env, Handle, Link, Loader, Method, Symbol, Throw};

use crate::SOURCES;

type Result<T, E = Throw> = std::result::Result<T, E>;

pub const TRUFFLE: &str = "com/oracle/truffle/api/Truffle";
const ACCESS: &str = "com/oracle/truffle/api/impl/GobletAccess";
/// Where an executable has the runtime's classes, in its `java.home`.
pub const EMBEDDED_JAR: &str = "lib/goblet-truffle.jar";

/// Why guest code will only be interpreted.
type Refusal = String;

fn refusal(cause: impl std::fmt::Display) -> Refusal {
    format!("Truffle languages will run in the interpreter only: {cause}")
}

/// Replaces Truffle's search among the services, so it wins over `truffle-runtime`. Null leaves the default
/// interpreter.
pub(crate) fn select<'s>(env: &mut Env<'s>) -> Result<Option<Handle<'s>>> {
    let loader = env.thread().activations().next().expect("this native").method.holder.loader;
    let find = || loader.find(Symbol::existing(ACCESS)?);
    let defined = if find().is_none() { define_runtime(env, loader)?.map(drop) } else { Ok(()) };
    let create = |env: &mut Env<'s>| {
        let access = env.new_instance(find().expect("it is defined"))?;
        env.call_method(access, "<init>", "()V", &[]).map(|_| access)
    };
    let access = match defined {
        Ok(()) => unless_misfit(env, create)?,
        Err(refusal) => Err(refusal),
    };
    static SAID: Once = Once::new();
    Ok(access.inspect_err(|reason| SAID.call_once(|| eprintln!("warning: {reason}"))).ok())
}

fn unless_misfit<'s, T>(env: &mut Env<'s>, body: impl FnOnce(&mut Env<'s>) -> Result<T>) -> Result<Result<T, Refusal>> {
    body(env).map(Ok).or_else(|throw| {
        let error = env.catch_only(throw, "java/lang/LinkageError")?;
        let message = env.message_of(error).unwrap_or_default();
        let cause = format!("{}: {}", error.class(), message.lines().next().unwrap_or_default());
        Ok(Err(refusal(format_args!("goblet's runtime does not fit this release ({cause})"))))
    })
}

/// Defines the runtime in the `loader` of a Truffle.
pub fn define_runtime(env: &mut Env, loader: Link<Loader>) -> Result<Result<Vec<Link<Class>>, Refusal>> {
    let home = env.new_string("java.home")?.into();
    let home = system::GET_PROPERTY.call(env, &[home])?;
    let home = home.object().map(|home| env.string(home)).unwrap_or_default();
    let mut files = match env.blocking(|| class_files(&home)) {
        Ok(files) => files,
        Err(cause) => return Ok(Err(refusal(cause))),
    };
    files.sort_by_cached_key(|bytes| rank(bytes));
    let (access, rest) = files.split_last().expect("the runtime has classes");
    let definition =
        |bytes| Definition { origin: Origin::Goblet, source: Some("goblet"), ..Definition::new(loader, bytes) };
    unless_misfit(env, |env| {
        let mut classes: Vec<_> = rest.iter().map(|bytes| define(env, definition(bytes))).collect::<Result<_>>()?;
        classes.iter().filter(|class| class.name == crate::VM).for_each(|&class| bind_call(class));
        classes.iter().try_for_each(|&class| check_fit(env, class))?;
        classes.push(define(env, definition(access))?);
        Ok(classes)
    })
}

/// A class comes after those that it extends, which are the abstract ones, and the access comes last.
fn rank(bytes: &[u8]) -> (bool, bool, bool) {
    let file = ClassFile::parse_trusted(bytes).expect("javac has made it");
    let extends_own = file.super_name.is_some_and(|name| name.starts_with(crate::RUNTIME_PREFIX));
    (file.name == ACCESS.as_bytes(), file.access & classfile::access::ABSTRACT == 0, extends_own)
}

fn class_files(home: &str) -> Result<Vec<Vec<u8>>, String> {
    let read = |jar: Jar| jar.files().iter().map(|name| Ok(jar.read(name)?.unwrap_or_default().into_owned())).collect();
    let files: classpath::Result<_> = match jdk::sys::embedded::open_jar(&format!("{home}/{EMBEDDED_JAR}")) {
        Ok(jar) => read(jar),
        Err(_) => {
            let jdk = Jdk::at(Path::new(home)).map_err(|_| "the executable was built without goblet's runtime")?;
            SOURCES.compile(&jdk).and_then(|own| read(Jar::open(own.path())?))
        }
    };
    files.map_err(|error| error.to_string())
}

/// Throws now the `LinkageError` that the class would meet later.
fn check_fit(env: &mut Env, class: Link<Class>) -> Result<()> {
    env.link_class(class)?;
    for method in class.methods.values() {
        for (bci, instruction) in bytecode::instructions(&method.code).flatten() {
            let (Some(index), Some(usage)) = (instruction.constant(), Use::of(method.code[bci.index()])) else {
                continue;
            };
            let is_truffles = |named| matches!(class.constant(named), Constant::Class(it) if !it.starts_with(b"java/"));
            match class.constant(index) {
                Constant::Field(it) if is_truffles(it.class) => _ = link::resolve_field(env, method, index, usage)?,
                Constant::Method(it) | Constant::InterfaceMethod(it) if is_truffles(it.class) => {
                    link::resolve_method(env, class, index, usage)?;
                }
                _ => {}
            }
        }
    }
    let supertypes = class.ancestry().flat_map(|it| it.interfaces.values().chain([it]));
    let mut required = supertypes.flat_map(|it| it.methods.values()).filter(|it| it.is_abstract());
    let is_missing = |&method: &Link<Method>| !class.is_abstract() && jit::select(class, method).is_none();
    required.find(is_missing).map_or(Ok(()), |it| Err(env.throw("java/lang/AbstractMethodError", it)))
}

/// `GobletVm.call` is a jump, so that no frame lies between a guest function and its caller.
fn bind_call(class: Link<Class>) {
    let call = class.methods.iter().find(|method| method.name == "call").expect("a method of the runtime");
    call.set_entry(vm::world().stubs.call_cell());
}
