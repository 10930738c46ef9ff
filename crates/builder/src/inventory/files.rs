//! Lists the jars, the JDK modules and the crates that go into an executable.

use std::path::Path;

use classpath::archive::Node;
use classpath::{Archive, JImage, Jar, Jdk, Result, Source};
use image_format::MODULES_FILE;
use image_format::inventory::{Artifact, Digests, Inventory, Library, Module};
use launcher::embedded_path;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::notices::{self, Notices};
use crate::embed::{Embedded, MAX_NESTING};
use crate::write::Runtime;

const JDK_FACTS: [&str; 3] = ["IMPLEMENTOR", "JAVA_VERSION", "JAVA_RUNTIME_VERSION"];

/// Starts an inventory. `archive` is the one that the executable gets. Also returns the position among the libraries of
/// each class, by its internal name.
pub(crate) fn record_files(
    jdk: &Jdk,
    runtime: &Runtime,
    embedded: &Embedded,
    archive: &'static [u8],
) -> Result<(Inventory, FxHashMap<String, usize>)> {
    let archive = &*Box::leak(Box::new(Archive::new(archive).expect("the writer makes archives")));
    let survey = |(source, path): (&&Source, &String)| {
        let path = path.strip_prefix(&embedded_path("")).unwrap_or(path);
        let mut found = Survey::of(source, path, 0)?;
        found.libraries[0].size = archive.lookup(path).map_or(0, stored_size);
        Ok(found)
    };
    let surveys: Vec<Survey> =
        embedded.sources.all().par_iter().zip(&embedded.paths).map(survey).collect::<Result<_>>()?;

    let (mut notices, mut libraries, mut origins) = (Notices::default(), Vec::new(), FxHashMap::default());
    notices.add_runtime(runtime.is_static());
    notices.add_jdk(jdk, &embedded.modules)?;
    for survey in surveys {
        survey.classes.into_iter().for_each(|(name, at)| _ = origins.entry(name).or_insert(libraries.len() + at));
        survey.notices.into_iter().for_each(|(subject, text)| notices.add(subject, &text));
        libraries.extend(survey.libraries);
    }
    let classes = archive.file(MODULES_FILE).map(JImage::embedded);
    let sizes: FxHashMap<_, _> = classes.iter().flat_map(JImage::stored_sizes).collect();
    let module = |name: &String| Module {
        name: name.clone(),
        reason: embedded.module_reasons.get(name).cloned().unwrap_or_default(),
        size: sizes.get(name.as_str()).map_or(0, |&size| size as u32),
    };
    let fact = |key: &str| Some((key.to_owned(), jdk.release_property(key)?.to_owned()));
    let inventory = Inventory {
        goblet_version: env!("CARGO_PKG_VERSION").to_owned(),
        jdk: JDK_FACTS.into_iter().filter_map(fact).collect(),
        modules: embedded.modules.iter().map(module).collect(),
        libraries,
        has_c_library: runtime.is_static(),
        crates: notices::crates(),
        notices: notices.into_list(),
        ..Inventory::default()
    };
    Ok((inventory, origins))
}

fn stored_size(node: Node<'_>) -> u64 {
    match node {
        Node::File(file) => file.stored_size(..),
        Node::Directory(directory) => directory.children().map(stored_size).sum(),
    }
}

/// What one library shows, with those inside it.
struct Survey {
    libraries: Vec<Library>,
    /// Each with the position of its library.
    classes: Vec<(String, usize)>,
    notices: Vec<(String, Vec<u8>)>,
}

impl Survey {
    fn of(source: &Source, path: &str, depth: usize) -> Result<Self> {
        let jar = if let Source::Jar(jar) = source { Some(jar) } else { None };
        let manifest = jar.and_then(|jar| jar.manifest());
        let version = manifest.and_then(|it| it.get("Implementation-Version").or(it.get("Bundle-Version")));
        let library = Library {
            path: path.to_owned(),
            size: jar.map_or(0, |jar| jar.bytes().len() as u64),
            digests: jar.map(|jar| digests(jar.bytes())),
            version: version.map(str::to_owned),
            artifacts: Vec::new(),
            depth: depth as u8,
        };
        let mut survey = Self { libraries: vec![library], classes: Vec::new(), notices: Vec::new() };
        for name in source.files()? {
            // An entry that is damaged fails if and when the program reads it.
            let contents = || source.read(&name).ok().flatten().unwrap_or_default().into_owned();
            if let Some(class) = name.strip_suffix(".class") {
                // A fat jar or a web archive has its own classes in a folder.
                let class = class.split_once("-INF/classes/").map_or(class, |(_, name)| name);
                survey.classes.push((class.to_owned(), 0));
            } else if name.starts_with("META-INF/maven/") && name.ends_with("/pom.properties") {
                survey.libraries[0].artifacts.extend(artifact(&String::from_utf8_lossy(&contents())));
            } else if notices::is_notice(&name) {
                survey.notices.push((format!("{}: {name}", survey.libraries[0].name()), contents()));
            } else if (name.ends_with(".jar") || name.ends_with(".war")) && depth < MAX_NESTING {
                // A resource may be called a jar without being one.
                let Ok(jar) = Jar::from_bytes(Path::new(&name), contents()) else { continue };
                let nested = Self::of(&Source::Jar(Box::new(jar)), &name, depth + 1)?;
                survey.classes.extend(nested.classes.into_iter().map(|(it, at)| (it, survey.libraries.len() + at)));
                survey.notices.extend(nested.notices);
                survey.libraries.extend(nested.libraries);
            }
        }
        Ok(survey)
    }
}

fn digests(bytes: &[u8]) -> Digests {
    let hex = |digest: &[u8]| digest.iter().map(|byte| format!("{byte:02x}")).collect();
    let (sha1, sha256) = rayon::join(|| hex(&sha1::Sha1::digest(bytes)), || hex(&Sha256::digest(bytes)));
    Digests { sha1, sha256 }
}

fn artifact(properties: &str) -> Option<Artifact> {
    let value = |key: &str| {
        let value = properties.lines().find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix('='))?;
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    };
    Some(Artifact { group: value("groupId")?, name: value("artifactId")?, version: value("version")? })
}
