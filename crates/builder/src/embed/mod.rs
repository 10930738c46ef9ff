//! Packs the archive of files that an executable carries: the program's, and a trimmed JDK home.
//!
//! ```text
//! jdk/                     `java.home`
//! app/0/first.jar          the class path, in the order of the search
//! app/1/classes/           a folder, under a name that says nothing of the build's machine
//! modules/0/library.jar    the module path
//! patches/0/classes/       what `--patch-module` and its kin name
//! companions/0/part.jar    what the program's own launcher reads beside its jar
//! omitted-modules          for the messages that name `--add-modules`
//! overlays                 the folders that have a real one behind them, and where
//! machine-stores           the key stores that read as the machine's bundle
//! ```

mod companions;
mod folders;
mod module_path;
mod modules;
mod patches;
mod places;
mod reflective_writes;
mod security;
mod services;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use classpath::{
    Archive, ArchiveWriter, ClassPath, Error, JImage, Jar, OLD_RELEASES, PACK_VERSION, PackedModule, Result, Source,
    pack_module,
};
use image_format::JDK_HOME;
use image_format::elf::holds_a_program;
use jdk::Entry;
use jdk::sys::beside::{self, Overlay};
use jdk::sys::installed::Role;
use jdk::sys::platform::Platform;
use jdk::sys::{omitted, second_vm, trust};
use launcher::{Settings, State, VmOptions, embedded_path};
use rayon::prelude::*;

use self::companions::Companions;
use self::folders::Beside;
use self::module_path::ModulePath;
use self::modules::Choice;
pub(crate) use self::modules::MAX_NESTING;
use self::patches::Patches;
use self::places::Places;
pub(crate) use self::reflective_writes::ReflectiveWrites;
use crate::cache::Cache;
use crate::options::{BuildOptions, Program};
use crate::progress::Progress;

/// The program's files on this machine. The build's VM reads its own copies, from the archive.
pub(crate) struct Sources {
    pub(crate) class_path: ClassPath,
    pub(crate) module_path: ModulePath,
    patches: Patches,
    companions: Companions,
}

impl Sources {
    pub(crate) fn on_class_path(&self) -> impl Iterator<Item = &Source> {
        self.class_path.entries().iter().map(|entry| &entry.source)
    }

    /// The class path, then the module path.
    pub(crate) fn of_program(&self) -> impl Iterator<Item = &Source> {
        self.on_class_path().chain(&self.module_path.sources)
    }

    /// Those of the program, then the patches and the companions.
    pub(crate) fn all(&self) -> Vec<&Source> {
        self.of_program().chain(&self.patches.sources).chain(self.companion_jars()).collect()
    }

    pub(crate) fn has_truffle(&self) -> bool {
        let file = format!("{}.class", truffle::TRUFFLE);
        self.of_program().any(|source| source.read(&file).is_ok_and(|found| found.is_some()))
    }

    fn companion_jars(&self) -> impl Iterator<Item = &Source> {
        self.companions.jars.iter().map(|(_, jar)| jar)
    }
}

/// What the executable will not be able to use.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub(crate) is_closed: bool,
    pub(crate) is_static: bool,
}

/// The output of this stage.
pub(crate) struct Embedded {
    pub(crate) sources: Sources,
    /// Where the executable has each of [`Sources::all`].
    pub(crate) paths: Vec<String>,
    pub(crate) archive: &'static [u8],
    /// The JDK's, sorted.
    pub(crate) modules: Vec<String>,
    /// Why each of them is there.
    pub(crate) module_reasons: BTreeMap<String, String>,
    /// The build's command line, with the paths of the archive.
    pub(crate) settings: Settings,
    /// For the program's code that runs in the build: the resources that its folders did not give.
    pub(crate) overlays_in_build: Vec<Overlay>,
    pub(crate) reflective_writes: ReflectiveWrites,
}

/// Makes the archive and mounts it, so that the build's VM sees every file where the executable will. `classes` are the
/// JDK's.
pub(crate) fn pack_and_mount(
    options: &BuildOptions,
    classes: &JImage,
    Form { is_closed, is_static }: Form,
    progress: &dyn Progress,
) -> Result<Embedded> {
    let (mut class_path, mut module_path) = (options.open_class_path()?, ModulePath::open(&options.module_path)?);
    let mut patches = Patches::open(&options.vm_options, &options.program)?;
    let places = places::choose(options, &class_path, &module_path);
    let companions = Companions::open(&class_path)?;
    let others = module_path.sources.iter_mut().chain(&mut patches.sources);
    let besides = folders::select(options, &mut class_path, &places.class_path, others, progress)?;
    let sources = Sources { class_path, module_path, patches, companions };

    let mut given = VmOptions::default();
    given.apply_baked(&options.vm_options)?;
    launcher::check_options(&given.jdk)?;
    let added = added_modules(&options.program, &given.jdk, classes, &sources.module_path)?;
    let for_tools = if is_closed { &[] } else { modules::FOR_TOOLS };
    let Choice { reasons: module_reasons, reflective_writes, defines_classes } =
        modules::choose(classes, &sources.all(), &added, for_tools)?;
    let modules: Vec<String> = module_reasons.keys().cloned().collect();

    let cache = Cache::of(&options.jdk);
    let packed = pack_modules(classes, &modules, &cache, progress)?;
    let packed: Option<Vec<PackedModule>> = packed.iter().map(|bytes| PackedModule::new(bytes)).collect();
    let packed = packed.ok_or_else(|| {
        Error::new("cannot use goblet's cache", "another goblet of this version wrote it", "delete `~/.cache/goblet`")
    })?;

    let has_compiler = module_reasons.contains_key(services::COMPILER);
    let old_releases = has_compiler
        .then(|| cache.get_or_make(&format!("{PACK_VERSION}.releases"), || classpath::pack_old_releases(&options.jdk)));
    let old_releases = old_releases.transpose()?;
    let old_releases = old_releases.as_deref().and_then(Archive::new);

    let mut writer = ArchiveWriter::new();
    writer.add_jdk(JDK_HOME, &options.jdk, &packed)?;
    if let Some(file) = old_releases.as_ref().and_then(|archive| archive.lookup(OLD_RELEASES)) {
        writer.add_copy(&format!("{JDK_HOME}/{OLD_RELEASES}"), file, &mut |_, _| true)?;
    }
    for (name, _) in second_vm::LAUNCHERS.iter().filter(|_| !is_closed) {
        writer
            .add_stored(&format!("{}/{name}", second_vm::FOLDER), &b"The executable serves as this launcher.\n"[..])?;
    }
    if !is_static {
        add_c_libraries(&mut writer, options, &modules)?;
    }
    // The executable has no `javac`. Whatever defines classes may load a Truffle, but only needs this if it does.
    let has_truffle = sources.has_truffle();
    match (has_truffle || defines_classes && !is_closed).then(|| truffle::SOURCES.compile(&options.host_jdk)) {
        Some(Ok(jar)) => {
            let bytes = Jar::open(jar.path())?.bytes().to_vec();
            writer.add_stored(&format!("{JDK_HOME}/{}", truffle::EMBEDDED_JAR), bytes)?;
        }
        Some(Err(error)) if has_truffle => return Err(error),
        _ => {}
    }
    add_security(&mut writer, options, &given.jdk, progress)?;
    let exports = cache.get_or_make("exports", || modules::exports(classes))?;
    writer.add_compressed(omitted::OMITTED_MODULES, &modules::without(&exports, &modules))?;
    let class_path = add_sources(&mut writer, "app", sources.on_class_path())?;
    let module_path = add_sources(&mut writer, "modules", &sources.module_path.sources)?;
    let patches = add_sources(&mut writer, "patches", &sources.patches.sources)?;
    let companions = add_sources(&mut writer, "companions", sources.companion_jars())?;
    let places = list_places(&mut writer, &sources, &places, [&class_path, &module_path, &companions])?;
    let all_modules = [&modules[..], &sources.module_path.names].concat().join(",");
    let vm_options = sources.patches.vm_options(&patches);
    let settings = settings(&options.program, &class_path, &module_path, all_modules, places, vm_options);
    let paths = [class_path, module_path, patches, companions].concat();
    let overlays_in_build = add_overlays(&mut writer, &sources, &paths, besides)?;

    let archive = writer.to_bytes().leak();
    drop(writer);
    jdk::sys::embedded::mount(Archive::new(archive).expect("the writer makes archives"));
    Ok(Embedded { sources, paths, archive, modules, module_reasons, settings, overlays_in_build, reflective_writes })
}

/// The JDK's modules among the main module and those that `--add-modules` names.
fn added_modules(
    program: &Program,
    given: &jdk::Options,
    classes: &JImage,
    module_path: &ModulePath,
) -> Result<Vec<String>> {
    let lists = given.properties.iter().filter(|(name, _)| name.starts_with("jdk.module.addmods."));
    let mut added = Vec::new();
    let main = if let Program::Module(name) = program { name.split('/').next() } else { None };
    for name in lists.flat_map(|(_, list)| list.split(',')).chain(main) {
        match name {
            "ALL-SYSTEM" | "ALL-DEFAULT" => {
                added.extend(classes.modules().into_iter().filter(|it| !it.contains(".incubator.")).map(str::to_owned))
            }
            _ if name == "ALL-MODULE-PATH" || module_path.names.iter().any(|known| known == name) => {}
            _ => added.push(classes.descriptor(name)?.name),
        }
    }
    Ok(added)
}

fn pack_modules(classes: &JImage, modules: &[String], cache: &Cache, progress: &dyn Progress) -> Result<Vec<Vec<u8>>> {
    let done = AtomicUsize::new(1);
    let pack = |module: &String| {
        let bytes = cache.get_or_make(&format!("{module}.{PACK_VERSION}.module"), || pack_module(classes, module));
        progress.advance(done.fetch_add(1, Relaxed), modules.len());
        bytes
    };
    modules.par_iter().map(pack).collect()
}

fn settings(
    program: &Program,
    class_path: &[String],
    module_path: &[String],
    modules: String,
    places: String,
    vm_options: Vec<String>,
) -> Settings {
    let entry = match program {
        Program::Jar(_) => Entry::Jar(class_path[0].clone()),
        Program::Class(name) => Entry::Class(name.clone()),
        Program::Module(name) => Entry::Module(name.clone()),
    };
    // To the library, an empty class path means the working directory, unless the program is a module.
    let class_path = match (class_path.join(":"), &entry) {
        (none, Entry::Class(_)) if none.is_empty() => embedded_path("app"),
        (class_path, _) => class_path,
    };
    Settings {
        entry,
        class_path,
        module_path: module_path.join(":"),
        modules,
        places,
        state: State::Ordinary,
        entry_points: None,
        vm_options,
    }
}

/// Says where each of these embedded paths shows, and adds the companions that are no jars.
fn list_places<'a>(
    writer: &mut ArchiveWriter<'a>,
    sources: &'a Sources,
    places: &Places,
    [class_path, module_path, companions]: [&[String]; 3],
) -> Result<String> {
    let (mut list, is_folder) = (places::List::default(), |source: &Source| matches!(source, Source::Folder(_)));
    for ((entry, path), place) in sources.class_path.entries().iter().zip(class_path).zip(&places.class_path) {
        // No manifest leads to what did not get its place.
        let role = |has_place: bool| if entry.is_named || !has_place { Role::ClassPath } else { Role::Unlisted };
        list.add(role, is_folder(&entry.source), path, place);
    }
    for ((source, path), place) in sources.module_path.sources.iter().zip(module_path).zip(&places.module_path) {
        list.add(|_| Role::ModulePath, is_folder(source), path, place);
    }
    let beside_launcher = |place| places.class_path[0].with_file_name(place);
    for ((place, _), path) in sources.companions.jars.iter().zip(companions) {
        list.add(|_| Role::Unlisted, false, path, &beside_launcher(place));
    }
    for (position, (place, bytes)) in (companions.len()..).zip(&sources.companions.other_files) {
        let path = format!("companions/{position}/data");
        writer.add_stored(&path, bytes)?;
        list.add(|_| Role::Unlisted, false, &embedded_path(&path), &beside_launcher(place));
    }
    Ok(list.text)
}

/// Lists the folders that have a real one behind them in a run. Returns the same list for the build.
fn add_overlays(
    writer: &mut ArchiveWriter,
    sources: &Sources,
    paths: &[String],
    besides: Vec<Option<Beside>>,
) -> Result<Vec<Overlay>> {
    let (mut in_run, mut in_build) = (Vec::new(), Vec::new());
    for ((path, source), beside) in paths.iter().zip(sources.all()).zip(besides) {
        let Some(Beside { place, shows_classes }) = beside else { continue };
        let folder = &path[embedded_path("").len()..];
        let overlay = |real, shows_classes| Overlay { folder: folder.to_owned(), real, shows_classes };
        in_run.push(overlay(place, shows_classes));
        in_build.extend(source.path().canonicalize().map(|real| overlay(real, false)));
    }
    writer.add_stored(beside::OVERLAYS, beside::list(&in_run)).map(|()| in_build)
}

/// The JDK's own C libraries that goblet uses. A vendor may leave any of these out.
fn add_c_libraries(writer: &mut ArchiveWriter, options: &BuildOptions, modules: &[String]) -> Result<()> {
    let by_module = [("java.desktop", &jdk::AWT_LIBRARIES[..]), ("jdk.incubator.vector", &["jsvml", "sleef"])];
    let names = by_module.into_iter().filter(|it| modules.iter().any(|module| module == it.0)).flat_map(|it| it.1);
    names.map(|name| format!("lib/lib{name}.so")).try_for_each(|file| {
        let bytes = classpath::Folder::new(options.jdk.home()).read(&file)?;
        bytes.map_or(Ok(()), |bytes| writer.add_compressed(&format!("{JDK_HOME}/{file}"), &bytes))
    })
}

/// Settles what the JDK's security settings take from the build's machine.
fn add_security(
    writer: &mut ArchiveWriter,
    options: &BuildOptions,
    given: &jdk::Options,
    progress: &dyn Progress,
) -> Result<()> {
    let home = options.jdk.home();
    let property = |name: &str| match name {
        "java.home" => Some(home.to_string_lossy().into_owned()),
        "file.separator" | "/" => Some("/".to_owned()),
        _ if let Some(value) = given.property(name) => Some(value.to_owned()),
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
    let follows_machine = |store: &&str| options.system_roots || trust::is_link_to_system_store(&home.join(store));
    let stores: Vec<_> = trust::STORES.into_iter().filter(follows_machine).collect();
    writer.add_stored(trust::MACHINE_STORES, stores.join("\n").into_bytes())
}

/// Returns the absolute path of each.
fn add_sources<'a>(
    writer: &mut ArchiveWriter<'a>,
    folder: &str,
    sources: impl IntoIterator<Item = &'a Source>,
) -> Result<Vec<String>> {
    let add = |(position, source): (usize, &'a Source)| {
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
                writer.add_folder(&path, files, |contents| !holds_a_program(contents)).map(|()| path)
            }
        };
        path.map(|path| embedded_path(&path))
    };
    sources.into_iter().enumerate().map(add).collect()
}
