//! Gets goblet's runtime into Truffle's own class loader and package, where it can use what Truffle keeps to itself.

use std::path::{Path, PathBuf};
use std::sync::Once;

use classpath::{ClassPath, Jar, Jdk, OwnSources, Source};
use vm::bindings::system;
use vm::link::{Definition, Origin, define};
use vm::{Class, Env, Handle, Link, Loader, Symbol, Throw};

type Result<T, E = Throw> = std::result::Result<T, E>;

pub const TRUFFLE: &str = "com/oracle/truffle/api/Truffle";
const RUNTIME: &str = "com/oracle/truffle/api/impl/GobletRuntime";
/// A class of the polyglot jar, which the runtime's sources need as well.
const OPTION: &str = "org/graalvm/options/OptionKey";
const VERSION_FILE: &str = "META-INF/graalvm/org.graalvm.truffle/version";
const KNOWN_VERSIONS: &str = "25.0.";

/// A class comes after the ones here that it extends.
const SOURCES: OwnSources = classpath::own_sources!(
    "truffle",
    [
        "com/oracle/truffle/api/impl/GobletUnit.java",
        "com/oracle/truffle/api/impl/GobletLoopUnit.java",
        "com/oracle/truffle/api/impl/GobletAssumption.java",
        "com/oracle/truffle/api/impl/GobletBlock.java",
        "com/oracle/truffle/api/impl/GobletBytecodeLoop.java",
        "com/oracle/truffle/api/impl/GobletCallTarget.java",
        "com/oracle/truffle/api/impl/GobletCode.java",
        "com/oracle/truffle/api/impl/GobletCompiler.java",
        "com/oracle/truffle/api/impl/GobletDirectCall.java",
        "com/oracle/truffle/api/impl/GobletEngine.java",
        "com/oracle/truffle/api/impl/GobletFrameInstance.java",
        "com/oracle/truffle/api/impl/GobletHandshake.java",
        "com/oracle/truffle/api/impl/GobletInlining.java",
        "com/oracle/truffle/api/impl/GobletLoop.java",
        "com/oracle/truffle/api/impl/GobletRuntime.java",
        "com/oracle/truffle/api/impl/GobletSplitting.java",
        "com/oracle/truffle/api/impl/GobletSupport.java",
        "com/oracle/truffle/api/impl/GobletVm.java",
    ]
);

/// Replaces Truffle's search among the services, so it wins over `truffle-runtime`. Null leaves the default
/// interpreter.
pub(crate) fn select<'s>(env: &mut Env<'s>) -> Result<Option<Handle<'s>>> {
    let loader = env.thread().activations().next().expect("this native").method.holder.loader;
    let find = || loader.find(Symbol::existing(RUNTIME)?);
    if find().is_none() {
        let paths = [TRUFFLE, OPTION].map(|name| location(env, loader, name));
        if let Err(reason) = define_from_files(env, loader, paths.into_iter().collect::<Result<_>>()?)? {
            static SAID: Once = Once::new();
            SAID.call_once(|| eprintln!("warning: {reason}"));
        }
    }
    find()
        .map(|class| env.new_instance(class).and_then(|it| env.call_method(it, "<init>", "()V", &[]).map(|_| it)))
        .transpose()
}

/// The jar or folder that a class came from, if that is a file.
fn location<'s>(env: &mut Env<'s>, loader: Link<Loader>, name: &str) -> Result<Option<PathBuf>> {
    const STEPS: [(&str, &str); 5] = [
        ("getProtectionDomain", "()Ljava/security/ProtectionDomain;"),
        ("getCodeSource", "()Ljava/security/CodeSource;"),
        ("getLocation", "()Ljava/net/URL;"),
        ("toURI", "()Ljava/net/URI;"),
        ("getPath", "()Ljava/lang/String;"),
    ];
    let found = env.require_class(loader, Symbol::new(name)).and_then(|class| {
        let step = |env: &mut Env<'s>, object, (name, descriptor)| {
            Ok(env.call_method(object, name, descriptor, &[])?.object())
        };
        STEPS.into_iter().try_fold(Some(env.mirror(class)), |it, next| it.map_or(Ok(None), |it| step(env, it, next)))
    });
    match found {
        Ok(path) => Ok(path.map(|path| env.string(path).into())),
        Err(throw) => env.catch_only(throw, "java/lang/Exception").map(|_| None),
    }
}

/// Why guest code will only be interpreted.
type Refusal = String;
type Defined = Result<Vec<Link<Class>>, Refusal>;

fn refusal(cause: impl std::fmt::Display) -> Refusal {
    format!("Truffle languages will run in the interpreter only: {cause}")
}

fn define_from_files(env: &mut Env, loader: Link<Loader>, paths: Option<Vec<PathBuf>>) -> Result<Defined> {
    let home = env.new_string("java.home")?.into();
    let home = system::GET_PROPERTY.call(env, &[home])?;
    let home = home.object().map(|home| env.string(home)).unwrap_or_default();
    let Ok(jdk) = Jdk::at(Path::new(&home)) else {
        return Ok(Err(refusal(format_args!(
            "the build had no Truffle {KNOWN_VERSIONS}x on its class path or module path"
        ))));
    };
    match paths.and_then(|paths| ClassPath::open(&paths).ok()) {
        Some(path) => {
            define_runtime(env, loader, &jdk, &path.entries().iter().map(|it| &it.source).collect::<Vec<_>>())
        }
        None => Ok(Err(refusal("Truffle's jars are not files of their own"))),
    }
}

/// Compiles the runtime against the Truffle in `sources`, and defines it in that Truffle's `loader`.
pub fn define_runtime(env: &mut Env, loader: Link<Loader>, jdk: &Jdk, sources: &[&Source]) -> Result<Defined> {
    let classes = match env.blocking(|| compile(jdk, sources)) {
        Ok(classes) => classes,
        Err(cause) => return Ok(Err(refusal(cause))),
    };
    let definition =
        |bytes| Definition { origin: Origin::Goblet, source: Some("goblet"), ..Definition::new(loader, bytes) };
    let classes: Vec<_> = classes.iter().map(|bytes| define(env, definition(bytes))).collect::<Result<_>>()?;
    classes.iter().filter(|class| class.name == crate::VM).for_each(|&class| bind_call(class));
    Ok(Ok(classes))
}

/// `GobletVm.call` is a jump, so that no frame lies between a guest function and its caller.
fn bind_call(class: Link<Class>) {
    let call = class.methods.iter().find(|method| method.name == "call").expect("a method of the runtime");
    call.set_entry(vm::world().stubs.call_cell());
}

/// The class files, in an order in which they can be defined.
fn compile(jdk: &Jdk, sources: &[&Source]) -> Result<Vec<Vec<u8>>, String> {
    let having = |file: &str| sources.iter().find_map(|source| Some((*source, source.read(file).ok()??)));
    let version =
        having(VERSION_FILE).map(|(_, text)| String::from_utf8_lossy(&text).trim().escape_debug().to_string());
    if !version.as_ref().is_some_and(|version| version.starts_with(KNOWN_VERSIONS)) {
        let found = version.unwrap_or_else(|| "does not state its version".to_owned());
        return Err(format!("goblet compiles for Truffle {KNOWN_VERSIONS}x, and this one is {found}"));
    }
    let needed: Vec<_> =
        [TRUFFLE, OPTION].iter().filter_map(|name| Some(having(&format!("{name}.class"))?.0)).collect();
    let read = || {
        let own = SOURCES.compile(jdk, &needed, &[])?;
        let jar = Jar::open(own.path())?;
        let mut names = jar.files();
        names.sort_by_key(|name| {
            SOURCES.files.iter().position(|file| name.split(['$', '.']).next() == file.0.strip_suffix(".java"))
        });
        names.iter().map(|name| Ok(jar.read(name)?.unwrap_or_default().into_owned())).collect::<classpath::Result<_>>()
    };
    read().map_err(|error| error.to_string())
}
