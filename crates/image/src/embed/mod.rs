//! Puts together the archive of files that an executable carries: the program's, and a trimmed JDK home.
//!
//! ```text
//! jdk/                     `java.home`
//! app/0/first.jar          the class path, in the order of the search
//! app/1/classes/           a folder, under a name that says nothing of the build's machine
//! modules/0/library.jar    the module path
//! omitted-packages         for the hint that names `--add-modules`
//! ```

mod module_path;
mod modules;

use std::collections::BTreeMap;

use classpath::{Archive, ArchiveWriter, ClassPath, JImage, Jdk, PACK_VERSION, PackedModule, Source, pack_module};
use rayon::prelude::*;

pub(crate) use self::module_path::ModulePath;
pub(crate) use self::modules::MAX_NESTING;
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
    /// The values of `--add-modules`.
    pub(crate) added_modules: &'a [String],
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
}

/// Makes the archive and mounts it, so that the build's VM sees every file where the executable will.
pub(crate) fn pack_and_mount(inputs: &Inputs, cache: &Cache, progress: &dyn Progress) -> Result<Embedded> {
    let on_class_path: Vec<&Source> = inputs.class_path.entries().iter().map(|entry| &entry.source).collect();
    let on_module_path: Vec<&Source> = inputs.module_path.sources.iter().collect();
    let module_reasons =
        modules::choose(inputs.classes, &[&on_class_path[..], &on_module_path].concat(), inputs.added_modules)?;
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
    let omitted = cache.get_or_make("packages", || Ok::<_, Error>(modules::packages(inputs.classes)))?;
    writer.add_compressed(jdk::resume::OMITTED_PACKAGES, &modules::without(&omitted, &modules))?;
    let class_path = add_sources(&mut writer, "app", &on_class_path)?;
    let module_path = add_sources(&mut writer, "modules", &on_module_path)?;
    let archive = writer.to_bytes().leak();
    jdk::sys::embedded::mount(Archive::new(archive).expect("the writer makes archives"));
    Ok(Embedded { archive, modules, module_reasons, class_path, module_path })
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
                // With `-cp .`, each build would otherwise swallow the one before it.
                writer.add_folder(&path, files, |contents| !crate::elf::holds_a_program(contents)).map(|()| path)
            }
        };
        path.map(|path| absolute(&path))
    };
    sources.iter().enumerate().map(add).collect()
}
