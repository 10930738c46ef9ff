//! Gives the prediction its roots, and runs it.

use std::sync::Arc;

use classpath::{Jdk, Result, Source};
use jdk::Main;
use jit::Training;
use vm::{Env, Link, Method, Symbol};

use super::declared::Declared;
use super::fat_jar::FatJar;
use super::{Prediction, Trained};
use crate::boot::Roots;
use crate::embed::{Embedded, Sources};
use crate::initialize::Initializer;
use crate::java::attempt;
use crate::progress::Progress;
use crate::reach::causes::How;
use crate::reach::services;

/// What the program starts with, and the constructors that `ServiceLoader` may call.
pub(crate) fn entry_points(env: &mut Env, main: Main, sources: &Sources) -> Result<Vec<(How, Link<Method>)>> {
    let constructor = main.class.method_named("<init>", "()V").filter(|_| !main.method.is_static());
    let own = [Some(main.method), main.class.initializer, constructor];
    let mut methods: Vec<_> = own.into_iter().flatten().map(|it| (How::Entry, it)).collect();
    for source in sources.on_class_path() {
        for file in source.files()?.iter().filter(|file| file.starts_with(services::FOLDER)) {
            for name in services::providers(&source.read(file)?.unwrap_or_default()).into_iter().map(Symbol::new) {
                let provider = attempt(env, |env| env.load_class(main.class.loader, name));
                methods.extend(provider.and_then(|it| it.method_named("<init>", "()V")).map(|it| (How::Service, it)));
            }
        }
    }
    Ok(methods)
}

/// What tells the analysis more about a program than the bytecode behind its main method does.
#[derive(Default)]
pub(crate) struct Guide {
    entry_points: Vec<(How, Link<Method>)>,
    fat_jar: Option<Arc<FatJar>>,
    pub(crate) trained: Option<Trained>,
    /// Training shows what reflection calls, so only a build without it has this.
    declared: Option<Declared>,
}

impl Guide {
    pub(crate) fn new(env: &mut Env, main: Main, jdk: &Jdk, embedded: &Embedded, training: Training) -> Result<Self> {
        let (sources, trained) = (&embedded.sources, Trained::new(training));
        let fat_jar = FatJar::open(jdk, embedded)?.map(Arc::new);
        let declared = trained.is_none().then(|| {
            let nested = fat_jar.iter().flat_map(|jar| jar.libraries());
            let all: Vec<&Source> = sources.of_program().chain(nested).collect();
            match &fat_jar {
                Some(jar) => Declared::read(&all, &jar.start_class(), jar.own_files()),
                None => {
                    let (name, file) = (main.class.name.to_string(), format!("{}.class", main.class.name));
                    let home = all.iter().find(|source| source.read(&file).is_ok_and(|found| found.is_some()));
                    Declared::read(&all, &name, home.and_then(|source| source.files().ok()).unwrap_or_default())
                }
            }
        });
        Ok(Self { entry_points: entry_points(env, main, sources)?, fat_jar, trained, declared })
    }

    /// That of its main class or, in a fat jar, of the application's.
    pub(crate) fn program_name(&self, main: Main) -> String {
        self.fat_jar.as_ref().map_or_else(|| main.class.name.to_string(), |jar| jar.start_class())
    }

    /// Detaches a fat jar's classes from their stand-in loader. Compilation must have ended.
    pub(crate) fn finish(&self, env: &mut Env) {
        self.fat_jar.iter().for_each(|jar| jar.detach(env));
    }
}

/// Predicts what a run executes, and prepares that in the VM.
pub(crate) fn predict(
    env: &mut Env,
    roots: &Roots,
    guide: &mut Guide,
    initializer: &mut Initializer,
    progress: &dyn Progress,
) -> Prediction {
    let mut analysis = Prediction::default();
    analysis.policy.rehearsed.extend(&roots.startup);
    analysis.policy.follows_strings = guide.trained.is_none();
    roots.startup.iter().for_each(|&method| analysis.add_root_by(How::Startup, method));
    roots.likely.iter().for_each(|&method| analysis.add_root(method));
    guide.entry_points.iter().for_each(|&(how, method)| analysis.add_root_by(how, method));
    let mut loader = roots.main.map_or(vm::world().boot_loader(), |main| main.class.loader);
    if let Some(jar) = &guide.fat_jar
        && let Some(stand_in) = jar.stand_in(env, loader)
    {
        loader = stand_in;
        let start = attempt(env, |env| env.load_class(loader, Symbol::new(jar.start_class())));
        let mains = start.into_iter().flat_map(|class| class.methods.values()).filter(|method| method.name == "main");
        mains.for_each(|method| analysis.add_root_by(How::Entry, method));
    }
    guide.trained.iter_mut().for_each(|trained| trained.add_roots(env, loader, &mut analysis, initializer));
    let mut initialize = |env: &mut Env, class| initializer.try_initialize(env, class);
    let progress = |done, total| progress.advance(done, total);
    analysis.run(env, &mut initialize, progress);
    while guide.declared.as_mut().is_some_and(|declared| declared.add_roots(env, loader, &mut analysis)) {
        analysis.run(env, &mut initialize, progress);
    }
    analysis.read_annotations(env, loader, &mut initialize);
    analysis.make_accessors(env);
    analysis.add_exercised();
    analysis.run(env, &mut initialize, progress);
    analysis
}
