//! Chooses the JDK modules that an executable carries.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Mutex;

use classfile::{ClassFile, Constant, mutf8};
use classpath::{JImage, Jar, Result, Source};
use rayon::prelude::*;

use super::reflective_writes::ReflectiveWrites;

/// Programs reach these through services, by names that only a run knows.
const ALWAYS: &[&str] = &["java.base", "jdk.charsets", "jdk.localedata", "jdk.zipfs"];

/// Nobody can tell what the classes that a program defines will name.
const FOR_DEFINED_CLASSES: &[&str] = &["java.se", "jdk.unsupported"];
const CLASS_DEFINERS: &[&[u8]] = &[b"defineClass", b"defineHiddenClass", b"java/net/URLClassLoader"];

/// A class whose users expect to find the providers in these modules.
const PROVIDERS: &[(&str, &[&str])] = &[
    ("java/lang/management/ManagementFactory", &["jdk.management"]),
    ("java/net/SocketOption", &["jdk.net"]),
    ("java/util/spi/ToolProvider", &["jdk.compiler", "jdk.jartool"]),
    ("javax/naming/directory/InitialDirContext", &["jdk.naming.dns"]),
    ("javax/security/auth/login/LoginContext", &["jdk.security.auth"]),
    ("javax/tools/ToolProvider", &["jdk.compiler"]),
];

/// Spring Boot nests jars one deep, and a web archive inside an enterprise archive two.
pub(crate) const MAX_NESTING: usize = 3;

/// The modules that the classes in `sources` name, and `added`, with all that they require. Each has its first reason.
/// This is a build's only pass over all the program's classes, so it looks for their reflective writes too.
pub(super) fn choose(
    jdk: &JImage,
    sources: &[&Source],
    added: &[String],
) -> Result<(BTreeMap<String, String>, ReflectiveWrites)> {
    let scan = Scan { jdk, writes: Mutex::default() };
    let named: Vec<Named> = sources.par_iter().map(|source| scan.source(source, 0)).collect::<Result<_>>()?;
    let always = ALWAYS.iter().map(|&module| (module, "every executable has it".to_owned()));
    let added = added.iter().map(|module| (module.as_str(), "the build's options name it".to_owned()));
    let roots = always.chain(added).chain(named.into_iter().flatten()).filter(|(module, _)| jdk.has_module(module));
    let mut pending: VecDeque<_> = roots.map(|(module, reason)| (module.to_owned(), reason)).collect();
    let mut chosen = BTreeMap::new();
    while let Some((module, reason)) = pending.pop_front() {
        if let Entry::Vacant(entry) = chosen.entry(module) {
            let required = jdk.descriptor(entry.key())?.requires;
            pending.extend(required.into_iter().map(|it| (it, format!("{} requires it", entry.key()))));
            entry.insert(reason);
        }
    }
    Ok((chosen, scan.writes.into_inner().unwrap()))
}

/// A line `PACKAGE MODULE` for each package of the JDK.
pub(super) fn packages(jdk: &JImage) -> Vec<u8> {
    let lines = |module: &str| {
        let paths = jdk.resources(module).into_iter().map(|resource| resource.path());
        let classes = paths.filter_map(|path| Some(path.strip_suffix(".class")?.rsplit_once('/')?.0.replace('/', ".")));
        classes.collect::<BTreeSet<_>>().into_iter().map(|package| format!("{package} {module}\n")).collect::<String>()
    };
    jdk.modules().into_par_iter().map(lines).collect::<String>().into_bytes()
}

/// The lines of [`packages`] that are not about `modules`.
pub(super) fn without(packages: &[u8], modules: &[String]) -> Vec<u8> {
    let text = String::from_utf8_lossy(packages);
    let is_omitted = |line: &&str| !modules.iter().any(|module| line.trim_end().rsplit(' ').next() == Some(module));
    text.split_inclusive('\n').filter(is_omitted).collect::<String>().into_bytes()
}

/// Modules, each with the first reason for it.
type Named<'a> = BTreeMap<&'a str, String>;

fn merge<'a>(mut first: Named<'a>, second: Named<'a>) -> Named<'a> {
    second.into_iter().for_each(|(module, reason)| _ = first.entry(module).or_insert(reason));
    first
}

struct Scan<'a> {
    jdk: &'a JImage,
    writes: Mutex<ReflectiveWrites>,
}

impl<'a> Scan<'a> {
    fn source(&self, source: &Source, depth: usize) -> Result<Named<'a>> {
        let files = source.files()?;
        let each = files.par_iter().try_fold(Named::new, |mut named, name| {
            if name.ends_with(".class") {
                self.class(&source.read(name)?.unwrap_or_default(), &mut named);
            } else if (name.ends_with(".jar") || name.ends_with(".war")) && depth < MAX_NESTING {
                // A resource may be called a jar without being one.
                let nested = Jar::from_bytes(Path::new(name), source.read(name)?.unwrap_or_default().into_owned());
                let found = nested.and_then(|jar| self.source(&Source::Jar(Box::new(jar)), depth + 1));
                named = merge(named, found.unwrap_or_default());
            }
            Ok(named)
        });
        each.try_reduce(Named::new, |left, right| Ok(merge(left, right)))
    }

    /// A class that does not parse names nothing. It fails if and when it is loaded.
    fn class(&self, bytes: &[u8], named: &mut Named<'a>) {
        let Ok(class) = ClassFile::parse_trusted(bytes) else { return };
        if ReflectiveWrites::are_made_by(&class) {
            self.writes.lock().unwrap().add(&class);
        }
        let dotted = |name| mutf8::to_str(name).replace('/', ".");
        let mut add = |module, verb: &str, object| {
            named.entry(module).or_insert_with(|| format!("{} {verb} {}", dotted(class.name), dotted(object)));
        };
        for &constant in class.constants.entries() {
            let Constant::Utf8(text) = constant else { continue };
            if CLASS_DEFINERS.contains(&text) {
                FOR_DEFINED_CLASSES.iter().for_each(|module| add(module, "can define classes with", text));
            }
            class_names(text).for_each(|name| self.modules_for(name).for_each(|module| add(module, "names", name)));
            if class.module.is_some() {
                let module = str::from_utf8(text).ok().and_then(|text| self.jdk.find(text, "module-info.class"));
                module.inspect(|info| add(info.module(), "names", text));
            }
        }
    }

    fn modules_for(&self, name: &[u8]) -> impl Iterator<Item = &'a str> {
        let internal: Vec<u8> = name.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect();
        let providers = PROVIDERS.iter().find(|(class, _)| class.as_bytes() == internal).map(|(_, modules)| *modules);
        let own = self.jdk.find_class(&internal).map(|class| class.module());
        own.into_iter().chain(providers.unwrap_or_default().iter().copied())
    }
}

/// What may be classes of the JDK in a constant: a class name, a descriptor, or a string for `Class.forName`.
fn class_names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    const PREFIXES: &[&[u8]] = &[b"java", b"jdk", b"sun", b"com/sun", b"com.sun", b"org", b"netscape"];
    let is_descriptor = text.ends_with(b";") || text.starts_with(b"(");
    let names = text.split(|&byte| byte == b';' || byte == b'<').filter_map(move |part| match is_descriptor {
        true => Some(&part[part.iter().position(|&byte| byte == b'L')? + 1..]),
        false => Some(part),
    });
    names.filter(|name| PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_in_descriptors_and_strings() {
        let names = |text: &'static str| {
            class_names(text.as_bytes()).map(|name| str::from_utf8(name).unwrap()).collect::<Vec<_>>()
        };
        assert_eq!(names("java/sql/Date"), ["java/sql/Date"]);
        assert_eq!(names("(I[Ljava/awt/Point;Lmy/Own;)Ljavax/naming/Name;"), ["java/awt/Point", "javax/naming/Name"]);
        assert_eq!(names("Ljava/util/List<Ljava/sql/Time;>;"), ["java/util/List", "java/sql/Time"]);
        assert_eq!(names("sun.misc.Unsafe"), ["sun.misc.Unsafe"]);
        assert_eq!(names("toString"), [""; 0]);
    }
}
