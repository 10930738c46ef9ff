//! Chooses the JDK modules that an executable carries: those that the program's classes name, those that provide a
//! service which it reaches (`services.rs`), and all that they require.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Mutex;

use classfile::{ClassFile, Constant, mutf8};
use classpath::{JImage, Jar, Result, Source};
use jdk::sys::second_vm::LAUNCHERS;
use rayon::prelude::*;

use super::reflective_writes::ReflectiveWrites;
use super::services::{COMPILER, Catalog};

/// With the providers that any program can reach through the name of a charset, a locale or a file.
const ALWAYS: &[&str] = &["java.base", "jdk.charsets", "jdk.localedata", "jdk.zipfs"];

/// An executable takes an agent, a recording or a JMX client that its build never heard of.
pub(super) const FOR_TOOLS: &[&str] = &["java.instrument", "jdk.jfr", "jdk.management.agent", "jdk.management.jfr"];

const CLASS_LOADER: &[u8] = b"java/net/URLClassLoader";
const CLASS_DEFINERS: &[&[u8]] = &[
    b"defineClass",
    b"defineHiddenClass",
    b"defineModules",
    b"defineModulesWithManyLoaders",
    b"defineModulesWithOneLoader",
    CLASS_LOADER,
];

/// `java.base` finds the further socket options by reflection, which no descriptor shows.
const SOCKET_OPTIONS: (&[u8], &str) = (b"java/net/SocketOption", "jdk.net");

/// Spring Boot nests jars one deep, and a web archive inside an enterprise archive two.
pub(crate) const MAX_NESTING: usize = 3;

pub(super) struct Choice {
    /// The modules, each with its first reason.
    pub(super) reasons: BTreeMap<String, String>,
    pub(super) reflective_writes: ReflectiveWrites,
    pub(super) defines_classes: bool,
}

/// The modules that the classes in `sources` need, and `added`.
/// This is a build's only pass over all the program's classes, so it looks for their reflective writes too.
pub(super) fn choose(jdk: &JImage, sources: &[&Source], added: &[String], for_tools: &[&str]) -> Result<Choice> {
    let (scan, catalog) = (Scan { jdk, writes: Mutex::default() }, Catalog::of(jdk)?);
    let needs: Vec<Needs> = sources.par_iter().map(|source| scan.source(source, 0)).collect::<Result<_>>()?;
    let needs = needs.into_iter().fold(Needs::new(), merge);

    let always = ALWAYS.iter().map(|&module| (module, "every executable has it".to_owned()));
    let added = added.iter().map(|module| (module.as_str(), "the build's options name it".to_owned()));
    let mut pending: VecDeque<_> = always.chain(added).collect();
    for (need, reason) in &needs {
        let modules = match need {
            Need::Module(module) => vec![*module],
            Need::Class(_) => Vec::new(),
            Need::Libraries => catalog.libraries().collect(),
            Need::LibrariesAndTools => catalog.with_api().collect(),
        };
        pending.extend(modules.into_iter().map(|module| (module, reason.clone())));
    }
    let classes: Vec<_> = needs
        .iter()
        .filter_map(|(need, reason)| if let Need::Class(name) = need { Some((&name[..], &reason[..])) } else { None })
        .collect();
    pending.extend(catalog.providers_behind(&classes, ALWAYS));

    let mut chosen = BTreeMap::new();
    while let Some((module, reason)) = pending.pop_front() {
        if let (Entry::Vacant(entry), true) = (chosen.entry(module.to_owned()), jdk.has_module(module)) {
            entry.insert(reason);
            pending.extend(catalog.needed_by(module));
            if module == COMPILER {
                pending.extend(catalog.libraries().map(|it| (it, "the compiler's sources may name it".to_owned())));
            }
        }
    }
    // These bring only what they require, since the program itself reaches none of their services.
    let mut pending = for_tools.to_vec();
    while let Some(module) = pending.pop() {
        if let (Entry::Vacant(entry), true) = (chosen.entry(module.to_owned()), jdk.has_module(module)) {
            entry.insert("Java's tools need it".to_owned());
            pending.extend(catalog.required_by(module));
        }
    }
    let defines_classes = [Need::Libraries, Need::LibrariesAndTools].iter().any(|need| needs.contains_key(need));
    Ok(Choice { reasons: chosen, reflective_writes: scan.writes.into_inner().unwrap(), defines_classes })
}

/// Every module of the JDK with what it exports, as [`jdk::sys::omitted`] reads it.
pub(super) fn exports(jdk: &JImage) -> Result<Vec<u8>> {
    let lines = |module: &str| {
        let mut packages: BTreeMap<_, _> =
            jdk.descriptor(module)?.exports.into_iter().map(|it| (it, BTreeSet::new())).collect();
        for path in jdk.resources(module).into_iter().map(|resource| resource.path()) {
            if let Some((package, name)) = path.strip_suffix(".class").and_then(|class| class.rsplit_once('/'))
                && let Some(names) = packages.get_mut(package).filter(|_| !name.contains('$'))
            {
                names.insert(format!(" {name}"));
            }
        }
        let packages = packages.into_iter().map(|(it, names)| format!("{module} {it}{}\n", String::from_iter(names)));
        Ok(format!("{module}\n{}", String::from_iter(packages)))
    };
    jdk.modules().into_par_iter().map(lines).collect::<Result<String>>().map(String::into_bytes)
}

/// The lines of [`exports`] that are not about `modules`.
pub(super) fn without(exports: &[u8], modules: &[String]) -> Vec<u8> {
    let text = String::from_utf8_lossy(exports);
    let is_omitted = |line: &&str| !modules.iter().any(|module| line.split_whitespace().next() == Some(module));
    text.split_inclusive('\n').filter(is_omitted).collect::<String>().into_bytes()
}

/// What a class of the program asks of the JDK.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Need<'a> {
    Module(&'a str),
    /// A class of the JDK that it names, which may lead to a service.
    Class(Vec<u8>),
    /// It defines classes or starts a second VM, and nobody can tell what that code will name.
    Libraries,
    /// It is a loader of plug-ins, as in a build tool or an application server.
    LibrariesAndTools,
}

/// Each with the first reason for it.
type Needs<'a> = BTreeMap<Need<'a>, String>;

fn merge<'a>(mut first: Needs<'a>, second: Needs<'a>) -> Needs<'a> {
    second.into_iter().for_each(|(need, reason)| _ = first.entry(need).or_insert(reason));
    first
}

struct Scan<'a> {
    jdk: &'a JImage,
    writes: Mutex<ReflectiveWrites>,
}

impl<'a> Scan<'a> {
    fn source(&self, source: &Source, depth: usize) -> Result<Needs<'a>> {
        let files = source.files()?;
        let each = files.par_iter().try_fold(Needs::new, |mut needs, name| {
            if name.ends_with(".class") {
                self.class(&source.read(name)?.unwrap_or_default(), &mut needs);
            } else if (name.ends_with(".jar") || name.ends_with(".war")) && depth < MAX_NESTING {
                // A resource may be called a jar without being one.
                let nested = Jar::from_bytes(Path::new(name), source.read(name)?.unwrap_or_default().into_owned());
                let found = nested.and_then(|jar| self.source(&Source::Jar(Box::new(jar)), depth + 1));
                needs = merge(needs, found.unwrap_or_default());
            }
            Ok(needs)
        });
        each.try_reduce(Needs::new, |left, right| Ok(merge(left, right)))
    }

    /// A class that does not parse names nothing. It fails if and when it is loaded.
    fn class(&self, bytes: &[u8], needs: &mut Needs<'a>) {
        let Ok(class) = ClassFile::parse_trusted(bytes) else { return };
        if ReflectiveWrites::are_made_by(&class) {
            self.writes.lock().unwrap().add(&class);
        }
        let dotted = |name| mutf8::to_str(name).replace('/', ".");
        let mut add = |need, verb: &str, object| {
            needs.entry(need).or_insert_with(|| format!("{} {verb} {}", dotted(class.name), dotted(object)));
        };
        if class.super_name == Some(CLASS_LOADER) {
            add(Need::LibrariesAndTools, "can load plug-ins as a", CLASS_LOADER);
        }
        let texts = || {
            class
                .constants
                .entries()
                .iter()
                .filter_map(|it| if let Constant::Utf8(text) = *it { Some(text) } else { None })
        };
        if texts().any(|text| text == b"java.home") {
            // The path may be one string, or be put together from its names.
            let has_bin = texts().any(|text| text == b"bin");
            let starts = |text: &[u8], name: &str| {
                text.strip_suffix(name.as_bytes())
                    .is_some_and(|rest| rest.ends_with(b"bin/") || has_bin && matches!(rest, [] | [.., 1]))
            };
            for &(name, main) in LAUNCHERS.iter().filter(|(name, _)| texts().any(|text| starts(text, name))) {
                let need = main.and_then(|main| main.split('/').next()).map_or(Need::Libraries, Need::Module);
                add(need, "can start the JDK's", name.as_bytes());
            }
        }
        for text in texts() {
            if CLASS_DEFINERS.contains(&text) {
                add(Need::Libraries, "can define classes with", text);
            }
            for name in class_names(text) {
                let internal: Vec<u8> = name.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect();
                let Some(found) = self.jdk.find_class(&internal) else { continue };
                add(Need::Module(found.module()), "names", name);
                if internal == SOCKET_OPTIONS.0 {
                    add(Need::Module(SOCKET_OPTIONS.1), "names", name);
                }
                add(Need::Class(internal), "names", name);
            }
            if class.module.is_some() {
                let module = str::from_utf8(text).ok().and_then(|text| self.jdk.find(text, "module-info.class"));
                module.inspect(|info| add(Need::Module(info.module()), "names", text));
            }
        }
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
