//! Puts together the archive of files that an executable carries: the program's, and a trimmed JDK home.
//!
//! ```text
//! jdk/                     `java.home`
//! app/0/first.jar          the class path, in the order of the search
//! app/1/classes/           a folder, under a name that says nothing of the build's machine
//! modules/0/library.jar    the module path
//! patches/0/classes/       what `--patch-module` and its kin name
//! omitted-packages         for the hint that names `--add-modules`
//! overlays                 the folders that have a real one behind them, and where
//! machine-stores           the key stores that read as the machine's bundle
//! ```

mod folders;
mod module_path;
mod modules;
mod patches;
mod security;

use std::collections::BTreeMap;

use classpath::{Archive, ArchiveWriter, ClassPath, JImage, Jdk, PACK_VERSION, PackedModule, Source, pack_module};
use jdk::sys::beside::{self, Overlay};
use jdk::sys::platform::Platform;
use jdk::sys::trust;
use rayon::prelude::*;

pub use self::folders::NamedResources;
pub(crate) use self::folders::{Beside, select};
pub(crate) use self::module_path::ModulePath;
pub(crate) use self::modules::MAX_NESTING;
pub(crate) use self::patches::Patches;
use crate::{Cache, Error, Progress, Result};

pub(crate) const JDK_HOME: &str = "jdk";
pub(crate) const MODULES_FILE: &str = "jdk/lib/modules";

/// Where Java code finds a file of the archive.
pub(crate) fn absolute(path: &str) -> String {
    format!("{}/{path}", jdk::sys::embedded::ROOT)
}

pub(crate) struct Inputs<'a> {
    pub(crate) jdk: &'a Jdk,
    pub(crate) classes: &'a JImage,
    pub(crate) class_path: &'a ClassPath,
    pub(crate) module_path: &'a ModulePath,
    pub(crate) patches: &'a Patches,
    /// What [`select`] returned.
    pub(crate) besides: &'a [Option<Beside>],
    /// The values of `--add-modules`.
    pub(crate) added_modules: &'a [String],
    pub(crate) vm_options: &'a jdk::Options,
    /// Whether to trust the running machine's authorities, whatever the JDK does.
    pub(crate) system_roots: bool,
}

#[derive(Clone)]
pub(crate) struct Embedded {
    pub(crate) archive: &'static [u8],
    /// The JDK's, sorted.
    pub(crate) modules: Vec<String>,
    /// Why each of them is there.
    pub(crate) module_reasons: BTreeMap<String, String>,
    pub(crate) class_path: Vec<String>,
    pub(crate) module_path: Vec<String>,
    pub(crate) patches: Vec<String>,
    /// Those of the build, with the paths of the patches.
    pub(crate) vm_options: Vec<String>,
    /// For the program's code that runs in the build: the resources that its folders did not give.
    pub(crate) overlays_in_build: Vec<Overlay>,
    pub(crate) reflective_writes: crate::initialize::ReflectiveWrites,
}

/// Makes the archive and mounts it, so that the build's VM sees every file where the executable will.
pub(crate) fn pack_and_mount(inputs: &Inputs, cache: &Cache, progress: &dyn Progress) -> Result<Embedded> {
    let on_class_path: Vec<&Source> = inputs.class_path.entries().iter().map(|entry| &entry.source).collect();
    let on_module_path: Vec<&Source> = inputs.module_path.sources.iter().collect();
    let in_patches: Vec<&Source> = inputs.patches.sources.iter().collect();
    let sources = [&on_class_path[..], &on_module_path, &in_patches].concat();
    let (module_reasons, reflective_writes) = modules::choose(inputs.classes, &sources, inputs.added_modules)?;
    let modules: Vec<String> = module_reasons.keys().cloned().collect();

    let done = std::sync::atomic::AtomicUsize::new(1);
    let pack = |module: &String| {
        let bytes =
            cache.get_or_make(&format!("{module}.{PACK_VERSION}.module"), || pack_module(inputs.classes, module));
        progress.advance(done.fetch_add(1, std::sync::atomic::Ordering::Relaxed), modules.len());
        bytes
    };
    let packed: Vec<Vec<u8>> = modules.par_iter().map(pack).collect::<Result<_>>()?;
    let packed: Option<Vec<PackedModule>> = packed.iter().map(|bytes| PackedModule::new(bytes)).collect();
    let packed = packed.ok_or_else(|| {
        Error::new("cannot use goblet's cache", "another goblet of this version wrote it", "delete `~/.cache/goblet`")
    })?;

    let mut writer = ArchiveWriter::new();
    writer.add_jdk(JDK_HOME, inputs.jdk, &packed)?;
    add_security(&mut writer, inputs, progress)?;
    let omitted = cache.get_or_make("packages", || Ok::<_, Error>(modules::packages(inputs.classes)))?;
    writer.add_compressed(jdk::resume::OMITTED_PACKAGES, &modules::without(&omitted, &modules))?;
    let class_path = add_sources(&mut writer, "app", &on_class_path)?;
    let module_path = add_sources(&mut writer, "modules", &on_module_path)?;
    let patches = add_sources(&mut writer, "patches", &in_patches)?;
    let (mut overlays, mut overlays_in_build) = (Vec::new(), Vec::new());
    for ((path, source), beside) in
        class_path.iter().chain(&module_path).chain(&patches).zip(sources).zip(inputs.besides)
    {
        let Some(Beside { place, shows_classes }) = beside.clone() else { continue };
        let overlay =
            |real, shows_classes| Overlay { folder: path[absolute("").len()..].to_owned(), real, shows_classes };
        overlays.push(overlay(place, shows_classes));
        overlays_in_build.extend(source.path().canonicalize().map(|real| overlay(real, false)));
    }
    writer.add_stored(beside::OVERLAYS, beside::list(&overlays))?;
    let archive = writer.to_bytes().leak();
    jdk::sys::embedded::mount(Archive::new(archive).expect("the writer makes archives"));
    let vm_options = inputs.patches.vm_options(&patches);
    Ok(Embedded {
        archive,
        modules,
        module_reasons,
        class_path,
        module_path,
        patches,
        vm_options,
        overlays_in_build,
        reflective_writes,
    })
}

/// Settles what the JDK's security settings take from the build's machine.
fn add_security(writer: &mut ArchiveWriter, inputs: &Inputs, progress: &dyn Progress) -> Result<()> {
    let home = inputs.jdk.home();
    let property = |name: &str| match name {
        "java.home" => Some(home.to_string_lossy().into_owned()),
        "file.separator" | "/" => Some("/".to_owned()),
        _ if let Some(value) = inputs.vm_options.property(name) => Some(value.to_owned()),
        "user.home" => Some(Platform::current().ok()?.user_home),
        "user.name" => Some(Platform::current().ok()?.user_name),
        "user.dir" => Some(Platform::current().ok()?.user_dir),
        _ => None,
    };
    let mut files = security::self_contained(home, &property, progress)?;
    // A bundle needs a file to stand in for.
    if !home.join(trust::STORES[0]).is_file() {
        files.insert(trust::STORES[0].to_owned(), trust::empty_store());
    }
    files.iter().try_for_each(|(name, bytes)| writer.replace(&format!("{JDK_HOME}/{name}"), bytes))?;
    let follows_machine = |store: &&str| inputs.system_roots || trust::is_link_to_system_store(&home.join(store));
    let stores: Vec<_> = trust::STORES.into_iter().filter(follows_machine).collect();
    writer.add_stored(trust::MACHINE_STORES, stores.join("\n").into_bytes())
}

/// Returns the absolute path of each.
fn add_sources<'a>(writer: &mut ArchiveWriter<'a>, folder: &str, sources: &[&'a Source]) -> Result<Vec<String>> {
    let add = |(position, source): (usize, &&'a Source)| {
        let path = match source {
            Source::Jar(jar) => {
                // A colon would split a class path, and only ASCII means the same in every locale.
                let name = jar.path().file_name().unwrap_or_default().to_string_lossy();
                let name = name.replace(|c: char| c == ':' || !(c.is_ascii_graphic() || c == ' '), "_");
                let path = format!("{folder}/{position}/{name}");
                writer.add_stored(&path, jar.bytes()).map(|()| path)
            }
            Source::Folder(files) => {
                let path = format!("{folder}/{position}/classes");
                // A build into this folder would otherwise swallow the one before it.
                writer.add_folder(&path, files, |contents| !crate::elf::holds_a_program(contents)).map(|()| path)
            }
        };
        path.map(|path| absolute(&path))
    };
    sources.iter().enumerate().map(add).collect()
}
