//! The driver of a build.

use std::io;
use std::path::{Path, PathBuf};

use classpath::{ClassPath, Include, Jar, Jdk, Source};
use jdk::{BootError, Entry};

use crate::elf::Runtime;
use crate::embed::{self, Embedded, ModulePath, NamedResources, Patches};
use crate::format::{Image, Part};
use crate::inventory::{self, History};
use crate::languages::Languages;
use crate::process_state::ProcessState;
use crate::settings::{Settings, VmOptions};
use crate::write::{self, Written};
use crate::{Build, Cache, Error, Feature, Progress, Result, Stage, output};

/// Fixed, because the moments of collection decide which weak references an image holds.
const EDEN_BYTES: u64 = 64 << 20;

/// How the program starts.
#[derive(Clone, Debug)]
pub enum Program {
    /// By the manifest of this jar, which takes the place of the class path.
    Jar(PathBuf),
    /// A binary name.
    Class(String),
    /// `module` or `module/class`.
    Module(String),
}

#[derive(Clone, Debug)]
pub struct BuildOptions {
    pub jdk: Jdk,
    pub program: Program,
    /// Folders and jars, with wildcards expanded.
    pub class_path: Vec<PathBuf>,
    /// Jars of the class path, each by its real path, with the changed copy that goes in instead.
    pub replaced_jars: Vec<(PathBuf, PathBuf)>,
    pub module_path: Vec<PathBuf>,
    /// What to embed of the folders, besides their usual share.
    pub includes: Vec<Include>,
    pub named_resources: Option<NamedResources>,
    /// The options of `java` to bake in, without those that name the paths above. `--add-modules` also adds JDK modules
    /// to the executable.
    pub vm_options: Vec<String>,
    pub output: PathBuf,
    /// The goblet binary to put around the image. By default it is the running one.
    pub runtime: Option<PathBuf>,
    /// Whether to add debug information. Its lines come from code that is compiled with `jit::Settings::for_debugger`.
    pub symbols: bool,
    /// Whether TLS trusts the authorities of the machine that the executable runs on, and not those of the JDK.
    pub system_roots: bool,
}

/// What a build made. Sizes are in bytes.
#[derive(Clone, Debug)]
pub struct Summary {
    pub modules: Vec<String>,
    pub classes: usize,
    pub compiled_methods: usize,
    pub objects: usize,
    pub code_size: usize,
    pub metadata_size: usize,
    pub heap_size: usize,
    /// The program's jars and the trimmed JDK.
    pub archive_size: usize,
    pub file_size: u64,
}

/// Builds an executable. A process has one VM, so it can do this once.
pub fn build(options: &BuildOptions, mut features: Vec<Box<dyn Feature>>, progress: &dyn Progress) -> Result<Summary> {
    progress.stage(Stage::Packing);
    output::check(&options.output).map_err(|error| unwritable(&options.output, &error))?;
    let runtime = Runtime::open(options.runtime.as_deref().unwrap_or(Path::new("/proc/self/exe")))?;
    let (mut class_path, mut module_path) = (options.open_class_path()?, ModulePath::open(&options.module_path)?);
    let mut patches = Patches::open(&options.vm_options)?;
    let others = module_path.sources.iter_mut().chain(&mut patches.sources);
    let besides = &embed::select(options, &mut class_path, others, progress)?;
    let (classes, cache) = (options.jdk.open_image()?, Cache::of(&options.jdk));
    let mut given = VmOptions::default();
    given.apply_baked(&options.vm_options)?;
    crate::check_options(&given.jdk)?;
    let added_modules = &added_modules(&options.program, &given.jdk, &classes, &module_path)?;
    let (jdk, class_path, module_path) = (&options.jdk, &class_path, &module_path);
    let inputs = embed::Inputs {
        jdk,
        classes: &classes,
        class_path,
        module_path,
        patches: &patches,
        besides,
        added_modules,
        vm_options: &given.jdk,
        system_roots: options.system_roots,
    };
    let embedded = embed::pack_and_mount(&inputs, &cache, progress)?;
    let on_class_path = class_path.entries().iter().map(|entry| &entry.source);
    let sources: Vec<_> = on_class_path.chain(&module_path.sources).chain(&patches.sources).collect();

    progress.stage(Stage::Booting);
    let mut settings = settings(options, &embedded);
    let vm_options = options_for_building(&settings, &embedded, module_path)?;
    features.insert(0, Box::new(Languages));
    features.push(Box::new(ProcessState));
    let (written, compiled_methods, archive, mut inventory) = vm::thread::with_stack(vm_options.stack_size, || {
        let mut env = jdk::boot(jdk::configure(vm_options, classes)).map_err(boot_failure)?;
        let mut history = History::after_boot();
        truffle::start();
        let main = Some(crate::entry::load_main(&mut env, &settings.entry, options)?);
        // Not before, or the module system would take the packages of a folder from what it did not give.
        jdk::sys::beside::show_in_build(embedded.overlays_in_build.clone());
        let (cache, module_path, modules) = (&cache, &module_path.sources[..], &embedded.modules[..]);
        let (startup_methods, code) = (Vec::new(), Vec::new());
        let mut build = Build {
            env,
            jdk,
            progress,
            cache,
            class_path,
            module_path,
            modules,
            main,
            startup_methods,
            likely_methods: Vec::new(),
            trained_methods: Vec::new(),
            requests: Default::default(),
            archive: embedded.archive,
            packs_metadata: false,
            level: Default::default(),
            searched: Vec::new(),
            reflective_writes: &embedded.reflective_writes,
            settled: Default::default(),
            code,
        };
        run_features(&mut build, &mut features)?;
        settings.vm_options.append(&mut build.settled.vm_options);
        let written = write::snapshot(&build, options.symbols)?;
        features.iter_mut().for_each(|feature| feature.explain(&mut history));
        let embedded = Embedded { archive: build.archive, ..embedded.clone() };
        let (mut inventory, origins) = inventory::record_files(jdk, &runtime, &embedded, &sources)?;
        inventory.main_class = main.map(|main| main.class.java_name()).unwrap_or_default();
        inventory::record_classes(&mut inventory, &history, &written, &origins);
        Ok::<_, Error>((written, build.code.len(), build.archive, inventory))
    })?;

    let Written { snapshot, classes, objects, debug } = written;
    let words = [vec![jdk::sys::embedded::open_files()], settings.to_words()].concat();
    inventory.vm_options = settings.vm_options;
    let inventory = inventory.to_bytes();
    let image = Image::new(&snapshot, &words, archive, &inventory);
    let stored = output::write(&options.output, output::EXECUTABLE, |out| runtime.write(&image, debug.as_ref(), out));
    let file = stored.and_then(|()| options.output.metadata()).map_err(|error| unwritable(&options.output, &error))?;
    features.iter_mut().try_for_each(|feature| feature.after_writing())?;
    let size = |part| image.part(part).len();
    Ok(Summary {
        modules: embedded.modules,
        classes: classes.len(),
        compiled_methods,
        objects: objects.len(),
        code_size: debug.map_or(size(Part::Code), |debug| debug.code.len()),
        metadata_size: size(Part::ReadOnlyMetadata) + size(Part::WritableMetadata),
        heap_size: size(Part::Heap),
        archive_size: size(Part::Archive),
        file_size: file.len(),
    })
}

pub(crate) fn run_features(build: &mut Build, features: &mut [Box<dyn Feature>]) -> Result<()> {
    features.iter_mut().try_for_each(|feature| feature.after_registration(build))?;
    features.iter_mut().try_for_each(|feature| feature.during_setup(build))?;

    build.progress.stage(Stage::Analyzing);
    features.iter_mut().try_for_each(|feature| feature.before_analysis(build))?;
    while features
        .iter_mut()
        .try_fold(false, |found, feature| Ok::<_, Error>(feature.during_analysis(build)? | found))?
    {}
    features.iter_mut().try_for_each(|feature| feature.after_analysis(build))?;

    build.progress.stage(Stage::Compiling);
    features.iter_mut().try_for_each(|feature| feature.before_compilation(build))?;
    features.iter_mut().try_for_each(|feature| feature.compile(build))?;

    build.progress.stage(Stage::Writing);
    features.iter_mut().try_for_each(|feature| feature.before_writing(build))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    let (cause, hint) = match error.kind() {
        io::ErrorKind::NotFound if !output::folder_of(path).exists() => {
            ("its folder does not exist".to_owned(), "make the folder, or name another file with `-o`")
        }
        io::ErrorKind::IsADirectory => ("it is a folder".to_owned(), "name a file with `-o`"),
        io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            ("its folder is not writable".to_owned(), "name a file in another folder with `-o`")
        }
        io::ErrorKind::StorageFull => {
            ("the device is full".to_owned(), "free some space, or name another file with `-o`")
        }
        _ => (error.to_string(), "name another file with `-o`"),
    };
    Error::new(format!("cannot write `{}`", path.display()), cause, hint)
}

impl BuildOptions {
    /// The folders and jars that the program searches, with those that manifests name.
    pub fn open_class_path(&self) -> Result<ClassPath> {
        let mut class_path = match &self.program {
            Program::Jar(path) => Jar::open(path)?.main_class().and_then(|_| ClassPath::open(&[path]))?,
            _ => ClassPath::open(&self.class_path)?,
        };
        for entry in class_path.entries_mut() {
            if let Some((_, copy)) = self.replaced_jars.iter().find(|(original, _)| *original == entry.real_path) {
                entry.source = Source::Jar(Box::new(Jar::open(copy)?));
            }
        }
        Ok(class_path)
    }
}

/// The JDK's modules among the main module and those that `--add-modules` names.
fn added_modules(
    program: &Program,
    given: &jdk::Options,
    classes: &classpath::JImage,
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

fn settings(options: &BuildOptions, embedded: &Embedded) -> Settings {
    let entry = match &options.program {
        Program::Jar(_) => Entry::Jar(embedded.class_path[0].clone()),
        Program::Class(name) => Entry::Class(name.clone()),
        Program::Module(name) => Entry::Module(name.clone()),
    };
    // To the library, an empty class path means the working directory, unless the program is a module.
    let class_path = match (embedded.class_path.join(":"), &entry) {
        (none, Entry::Class(_)) if none.is_empty() => embed::absolute("app"),
        (class_path, _) => class_path,
    };
    Settings { entry, class_path, module_path: embedded.module_path.join(":"), vm_options: embedded.vm_options.clone() }
}

/// The options that shape the executable's heap and its logs are not for the build's VM.
fn options_for_building(settings: &Settings, embedded: &Embedded, module_path: &ModulePath) -> Result<jdk::Options> {
    let mut options = for_building(settings.options(&[])?.jdk);
    if options.property("jdk.module.limitmods").is_none() {
        options.set_property("jdk.module.limitmods", [&embedded.modules[..], &module_path.names].concat().join(","));
    }
    Ok(options)
}

pub(crate) fn for_building(options: jdk::Options) -> jdk::Options {
    jdk::Options {
        building: true,
        max_heap: None,
        heap: heap::Config { young_bytes: Some(EDEN_BYTES), ..heap::Config::default() },
        stack_size: options.stack_size.max(jdk::Options::default().stack_size),
        log_exceptions: false,
        log_class_loading: false,
        ..options
    }
}

pub(crate) fn boot_failure(error: BootError) -> Error {
    Error::new("cannot boot the JDK", error.to_string(), error.remedy())
}
