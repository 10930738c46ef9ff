//! `goblet inspect` on a class or a method: finds it, then lists or compiles it.

use std::fs;
use std::path::{Path, PathBuf};

use builder::Methods;
use classfile::{ClassFile, Method, mutf8, printable};
use classpath::{ClassPath, Error, Jdk, Result};
use inspect::Listing;
use inspect::compilation::{self, Compilation};

use super::{Arguments, SEE_HELP, cannot_inspect, check_page, print, unreadable, write_page};

struct Found {
    /// As the user knows it.
    name: PathBuf,
    bytes: Vec<u8>,
    /// What followed the class's name.
    method: Option<String>,
}

/// `start` has the first bytes of the target, if that is a file.
pub(super) fn inspect(arguments: &Arguments, start: &[u8]) -> Result<()> {
    let Arguments { target, name, .. } = arguments;
    let given = arguments.class_path.clone().or_else(|| std::env::var_os("CLASSPATH"));
    let mut class_path = classpath::expand_class_path(&given.unwrap_or_else(|| ".".into()));
    let extension = target.extension().and_then(|extension| extension.to_str());
    let is_path =
        matches!(extension, Some("class" | "jar" | "war" | "java")) || target.to_string_lossy().starts_with(['.', '/']);
    let _copy;
    let found = if target.is_file() && (start == b"\xca\xfe\xba\xbe" || extension == Some("class")) {
        let bytes = fs::read(target).map_err(|error| unreadable(target, &error))?;
        let found = Found { name: target.clone(), bytes, method: name.clone() };
        if found.method.is_some() || arguments.method.is_some() {
            _copy = put_on_class_path(&found, &mut class_path)?;
        }
        found
    } else if target.is_file() && extension == Some("java") {
        return Err(cannot_inspect(
            target,
            "it is a source file",
            "compile it with `javac -g`, and name the class file",
        ));
    } else if target.is_file() || target.is_dir() {
        class_path.insert(0, target.clone());
        let Some(name) = name else { return list_names(arguments) };
        find(name, &class_path, arguments)?
    } else if is_path {
        let cause = if target.exists() { "it is not a regular file" } else { "there is no such file" };
        return Err(cannot_inspect(target, cause, "check the path"));
    } else {
        let found = find(&target.to_string_lossy(), &class_path, arguments)?;
        Found { method: one_method(target, found.method.as_ref(), name.as_ref())?, ..found }
    };
    match one_method(target, found.method.as_ref(), arguments.method.as_ref())? {
        Some(method) => compile(&found, &method, &class_path, arguments),
        None => check_no_method(arguments).and_then(|()| list(&found)),
    }
}

fn one_method(target: &Path, first: Option<&String>, second: Option<&String>) -> Result<Option<String>> {
    match first.zip(second) {
        Some((first, second)) => {
            Err(cannot_inspect(target, format!("`{first}` and `{second}` are two methods"), SEE_HELP))
        }
        None => Ok(first.or(second).cloned()),
    }
}

fn check_no_method(arguments: &Arguments) -> Result<()> {
    let option = if arguments.html.is_some() { "--html" } else { "--hot" };
    match arguments.html.is_some() || arguments.hot {
        true => {
            Err(cannot_inspect(&arguments.target, format!("`{option}` needs a method"), "name one with `--method`"))
        }
        false => Ok(()),
    }
}

fn list_names(arguments: &Arguments) -> Result<()> {
    if arguments.method.is_some() {
        return Err(cannot_inspect(
            &arguments.target,
            "`--method` needs a class",
            "name one after the jar or the folder",
        ));
    }
    check_no_method(arguments)?;
    let class_path = ClassPath::open(&[&arguments.target])?;
    let files = class_path.entries().first().map_or(Ok(Vec::new()), |entry| entry.source.files())?;
    let names = files.iter().filter_map(|file| file.strip_suffix(".class"));
    print(names.map(|name| printable(name).replace('/', ".") + "\n").collect::<String>())
}

/// `name` is a class, perhaps followed by a method, or a module of the JDK.
fn find(name: &str, class_path: &[PathBuf], arguments: &Arguments) -> Result<Found> {
    let class_path = ClassPath::open(class_path)?;
    let found = |name: &str, bytes: &[u8], method: Option<&str>| Found {
        name: name.replace('/', ".").into(),
        bytes: bytes.to_vec(),
        method: method.map(str::to_owned),
    };
    let readings = readings(name);
    for (class, method) in &readings {
        if let Some((_, bytes)) = class_path.class_bytes(class.as_bytes())? {
            return Ok(found(class, &bytes, *method));
        }
    }
    let jdk = Jdk::find(arguments.jdk.as_deref())?.open_image()?;
    let in_jdk =
        readings.iter().find_map(|(class, method)| Some((jdk.find_class(class.as_bytes())?, &**class, *method)));
    let Some((resource, class, method)) = in_jdk.or_else(|| Some((jdk.find(name, "module-info.class")?, name, None)))
    else {
        let cause = "there is no such file, and no such class on the class path or in the JDK";
        return Err(cannot_inspect(Path::new(name), cause, "give the class with its package, and its jar with `-cp`"));
    };
    Ok(found(class, &resource.bytes()?, method))
}

/// Each internal name that `name` can mean, with the method that then follows it. A dot may stand for a nested class's
/// `$`.
fn readings(name: &str) -> Vec<(String, Option<&str>)> {
    let before_descriptor = &name[..name.find('(').unwrap_or(name.len())];
    let with_method =
        before_descriptor.rfind(['.', '#', ':']).map(|at| (name[..at].trim_end_matches(':'), Some(&name[at + 1..])));
    let mut readings = Vec::new();
    for (class, method) in [(name, None)].into_iter().chain(with_method) {
        let outer = |name: &String| name.rsplit_once('/').map(|(outer, inner)| format!("{outer}${inner}"));
        readings.extend(std::iter::successors(Some(class.replace('.', "/")), outer).map(|class| (class, method)));
    }
    readings
}

fn damaged(found: &Found, cause: impl Into<String>) -> Error {
    cannot_inspect(&found.name, cause, "compile or download it again")
}

fn refused(found: &Found, error: classfile::Error) -> Error {
    match error.in_class(found.name.as_os_str().as_encoded_bytes()) {
        classfile::Error::UnsupportedVersion(cause) => {
            cannot_inspect(&found.name, cause, "compile it with `--release 25` or lower")
        }
        error => damaged(found, error.to_string()),
    }
}

fn list(found: &Found) -> Result<()> {
    let Listing { text, faults } = Listing::of(&found.bytes).map_err(|error| refused(found, error))?;
    print(text)?;
    faults.into_iter().next().map_or(Ok(()), |fault| Err(damaged(found, fault)))
}

/// A loader finds a class by its name alone, so it gets a copy under that name, and then the folder that the class's
/// neighbours would be in.
fn put_on_class_path(found: &Found, class_path: &mut Vec<PathBuf>) -> Result<tempfile::NamedTempFile> {
    let class = ClassFile::parse(&found.bytes).map_err(|error| refused(found, error))?;
    let name = mutf8::to_str(class.name) + ".class";
    if name.len() > u16::MAX.into() {
        return Err(cannot_inspect(&found.name, "its name is too long for a class path", "rename the class"));
    }
    let failed =
        |error: std::io::Error| cannot_inspect(&found.name, error.to_string(), "set TMPDIR to a writable folder");
    let copy = tempfile::NamedTempFile::with_suffix(".jar").map_err(failed)?;
    fs::write(copy.path(), classpath::write_jar([(&*name, &found.bytes[..])])).map_err(failed)?;
    let path = std::path::absolute(&found.name).map_err(failed)?;
    let root = path.ancestors().nth(name.split('/').count()).filter(|_| path.ends_with(&*name));
    class_path.splice(..0, [copy.path()].into_iter().chain(root).map(Path::to_owned));
    Ok(copy)
}

fn compile(found: &Found, wanted: &str, class_path: &[PathBuf], arguments: &Arguments) -> Result<()> {
    arguments.html.iter().try_for_each(|path| check_page(path, "--html"))?;
    let class = ClassFile::parse(&found.bytes).map_err(|error| refused(found, error))?;
    let class_name = mutf8::to_str(class.name).replace('/', ".");
    let signature = |method: &Method<'_>| format!("{}{}", mutf8::to_str(method.name), mutf8::to_str(method.descriptor));
    let is_wanted = |method: &&Method<'_>| match wanted.contains('(') {
        true => signature(method).starts_with(wanted),
        false => mutf8::to_str(method.name) == wanted,
    };
    let methods: Vec<_> = class.methods.iter().filter(is_wanted).collect();
    if methods.is_empty() {
        let hint = "`goblet inspect` on the class lists its methods, with their descriptors";
        return Err(Error::new(
            format!("cannot find `{class_name}.{wanted}`"),
            "the class declares no such method",
            hint,
        ));
    }
    let members: Vec<_> = methods.iter().map(|method| (method.name, method.descriptor)).collect();
    let jdk = &Jdk::find(arguments.jdk.as_deref())?;
    let transcripts = Methods {
        jdk,
        class_path,
        class: class.name,
        members: &members,
        as_hot: arguments.hot,
        target: arguments.target_machine.map_or(target::Target::HOST, target::Target::baseline),
    }
    .transcribe()?;
    let compilation = |(method, transcript)| Compilation {
        name: printable(&format!("{class_name}.{}", signature(method))).into_owned(),
        bytecode: Listing::of_method(&class, method).text,
        transcript,
    };
    let compilations: Vec<_> = methods.into_iter().zip(transcripts).map(compilation).collect();
    match &arguments.html {
        Some(path) => {
            write_page(path, &inspect::page::compilations(&format!("{class_name}.{wanted}"), &compilations), "--html")
        }
        None => print(compilations.iter().map(compilation::text).collect::<Vec<_>>().join("\n")),
    }
}
