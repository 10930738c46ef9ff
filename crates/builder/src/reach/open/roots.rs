//! Gives the prediction its roots, and runs it.

use classpath::Result;
use jdk::Main;
use vm::{Env, Link, Method, Symbol};

use super::{Prediction, Trained};
use crate::boot::Roots;
use crate::embed::Sources;
use crate::initialize::Initializer;
use crate::java::attempt;
use crate::progress::Progress;
use crate::reach::causes::How;
use crate::reach::services;

/// What the program starts with, and the constructors that `ServiceLoader` may call.
pub(crate) fn entry_points(env: &mut Env, main: Main, sources: &Sources) -> Result<Vec<(How, Link<Method>)>> {
    let constructor = main.class.method_named("<init>", "()V").filter(|_| !main.method.is_static());
    let own = [Some(main.method), main.class.initializer(), constructor];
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

/// Predicts what a run executes, and prepares that in the VM.
pub(crate) fn predict(
    env: &mut Env,
    roots: &Roots,
    entry_points: &[(How, Link<Method>)],
    initializer: &mut Initializer,
    trained: Option<&mut Trained>,
    progress: &dyn Progress,
) -> Prediction {
    let mut analysis = Prediction::default();
    analysis.policy.rehearsed.extend(&roots.startup);
    roots.startup.iter().for_each(|&method| analysis.add_root_by(How::Startup, method));
    roots.likely.iter().for_each(|&method| analysis.add_root(method));
    entry_points.iter().for_each(|&(how, method)| analysis.add_root_by(how, method));
    if let Some((trained, main)) = trained.zip(roots.main) {
        trained.add_roots(env, main.class.loader, &mut analysis, initializer);
    }
    let mut initialize = |env: &mut Env, class| initializer.try_initialize(env, class);
    analysis.run(env, &mut initialize, |done, total| progress.advance(done, total));
    analysis
}
