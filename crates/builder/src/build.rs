//! The driver of a build.

use std::path::PathBuf;

use classpath::{Jar, Result};
use image_format::{Image, Part};
use launcher::{Settings, State};
use vm::Env;

use crate::boot::{self, BootClasses};
use crate::embed::{self, Embedded, Form};
use crate::hosted::{Hosted, Settled, preinitialize_context};
use crate::initialize::{InitializationPolicy, Initializer};
use crate::inventory::{self, History};
use crate::options::{BuildOptions, Packing, Program};
use crate::progress::{Progress, Stage};
use crate::reach::closed::{self, InImage};
use crate::reach::{self, Guide};
use crate::write::{self, Contents, Product, Runtime};
use crate::{compile, output};

/// How to build the program that [`BuildOptions`] name.
pub struct Plan {
    pub hosted: Option<Hosted>,
    pub initialization: InitializationPolicy,
    pub training: jit::Training,
    /// For a closed world, the folders of reachability metadata besides the program's own.
    pub closed_world: Option<Vec<PathBuf>>,
    pub compiler: jit::Settings,
    /// What to put in front of the image.
    pub runtime: Runtime,
}

/// What a build made. Sizes are in bytes.
#[derive(Clone, Debug)]
pub struct Summary {
    pub modules: Vec<String>,
    pub classes: usize,
    pub compiled_methods: usize,
    /// Those of them that have the code of the last build.
    pub reused_methods: usize,
    pub objects: usize,
    pub code_size: usize,
    pub metadata_size: usize,
    pub heap_size: usize,
    /// The program's jars and the trimmed JDK.
    pub archive_size: usize,
    pub file_size: u64,
}

/// Builds an executable. A process has one VM, so it can do this once.
pub fn build(options: &BuildOptions, plan: Plan, progress: &dyn Progress) -> Result<Summary> {
    progress.stage(Stage::Packing);
    output::check_executable(&options.output)?;
    let classes = options.jdk.open_image()?;
    let form = Form { is_closed: plan.closed_world.is_some(), is_static: plan.runtime.is_static() };
    let embedded = embed::pack_and_mount(options, &classes, form, progress)?;

    progress.stage(Stage::Booting);
    let vm_options = jdk::Options { architecture: options.architecture, ..boot::options_for(&embedded)? };
    boot::with_vm(vm_options, classes, |env| build_in_vm(env, options, plan, &embedded, progress))
}

fn build_in_vm(
    env: &mut Env,
    options: &BuildOptions,
    Plan { hosted, initialization, training, closed_world, compiler, runtime }: Plan,
    embedded: &Embedded,
    progress: &dyn Progress,
) -> Result<Summary> {
    let (boot, sources) = (BootClasses::now(), &embedded.sources);
    let mut roots = boot::load_program(env, options, embedded, progress)?;
    let main = roots.main.expect("a program has a main method");
    let entry_points = options.entry_points.as_deref().unwrap_or_default();
    let called_by_c = boot::load_entry_points(env, main, entry_points)?;
    let metadata = closed_world.as_ref().map(|folders| closed::read_metadata(sources, folders));
    let mut requests = metadata.transpose()?.unwrap_or_default();

    progress.stage(Stage::Analyzing);
    let has_agent = match &options.program {
        Program::Jar(path) => tools::has_launcher_agent(&Jar::open(path)?),
        Program::Class(_) | Program::Module(_) => false,
    };
    let state = match (&closed_world, &hosted) {
        (Some(_), _) => State::Closed,
        (None, Some(_)) => State::Hosted,
        (None, None) if has_agent => State::WithAgent,
        (None, None) => State::Ordinary,
    };
    if has_agent && state != State::WithAgent {
        progress
            .warn("the manifest's `Launcher-Agent-Class` has no effect with `--closed-world` or GraalVM's features");
    }
    let mut settled = match hosted {
        Some(hosted) => hosted.run(env, main, &called_by_c, sources, &mut requests, progress)?,
        None => Settled::default(),
    };
    settled.initialized.extend(preinitialize_context(env, main.class.loader, sources, progress)?);
    roots.likely.extend(called_by_c.iter().chain(&settled.called));
    let mut initializer = Initializer::new(initialization);
    initializer.expect(&embedded.reflective_writes);
    initializer.adopt(&settled.initialized, &settled.at_run_time);
    initializer.force_named(env, main.class.loader);
    let mut guide = Guide::new(env, main, &options.jdk, embedded, training)?;
    guide.trained.iter().for_each(|trained| trained.add_requests(&mut requests));
    let reuse = compile::Reuse::start(&options.jdk, &guide.program_name(main), &compiler);
    let analysis = reach::predict(env, &roots, &mut guide, &mut initializer, progress);
    initializer.finish(main.class.loader)?;

    progress.stage(Stage::Compiling);
    if closed_world.is_some() {
        closed::close_class_path(env)?;
    }
    let searched = boot::suspend(env)?;
    let packing = match closed_world {
        _ if options.symbols || matches!(runtime.product, Product::Library { .. }) => Packing::Nothing,
        None => Packing::Cold,
        Some(_) => Packing::Most,
    };
    let form = compile::Form { is_closed: closed_world.is_some(), packing, reuse };
    let code = compile::all(env, &analysis, &roots, guide.trained.as_mut(), form, &compiler, progress);
    guide.finish(env);

    progress.stage(Stage::Writing);
    let mut written = write::snapshot(env, &roots, &code, &searched, options.symbols, packing)?;
    let stored_code = std::mem::take(&mut written.snapshot.code);
    let mut archive = embedded.archive;
    if closed_world.is_some() {
        let classes = options.jdk.open_image()?;
        let image =
            InImage { classes: &written.classes, objects: &written.objects, roots: &roots, trained: &code.trained };
        let kept = closed::find_files(env, &classes, embedded, &image, &requests)?;
        archive = write::repack(&classes, embedded, &kept)?.leak();
    }
    let mut settings = Settings { state, entry_points: options.entry_points.clone(), ..embedded.settings.clone() };
    settings.vm_options.extend_from_slice(&settled.vm_options);
    let words = [vec![jdk::sys::embedded::open_files()], settings.to_words()].concat();

    let history = History { boot, causes: &analysis.causes, verdicts: initializer.verdicts().collect() };
    let (mut inventory, origins) = inventory::record_files(&options.jdk, &runtime, embedded, archive)?;
    (inventory.main_class, inventory.vm_options) = (main.class.java_name(), settings.vm_options);
    inventory::record_classes(&mut inventory, &history, &written, &origins);
    let inventory = inventory.to_bytes();

    let image = Image::new(&written.snapshot, &words, archive, &inventory);
    let contents = Contents { image: &image, code: &stored_code, debug: written.debug.as_ref(), entry_points };
    let file_size = output::write_executable(&options.output, |out| runtime.write(&contents, out))?;
    settled.after_writing()?;
    let size = |part| image.part(part).len();
    Ok(Summary {
        modules: embedded.modules.clone(),
        classes: written.classes.len(),
        compiled_methods: code.methods.len(),
        reused_methods: code.reused,
        objects: written.objects.len(),
        code_size: stored_code.len() + size(Part::PackedCode),
        metadata_size: size(Part::ReadOnlyMetadata) + size(Part::WritableMetadata) + size(Part::PackedMetadata),
        heap_size: size(Part::Heap),
        archive_size: size(Part::Archive),
        file_size,
    })
}
