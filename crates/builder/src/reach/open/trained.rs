//! Finds what a profile names in the build's VM, and prepares it.
//!
//! Its classes and methods are roots of the analysis. Their order of first use orders the code, and the metadata and
//! objects that it names.

use jit::Training;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::{Class, Env, Link, Loader, Method, Symbol};

use super::Prediction;
use crate::initialize::Initializer;
use crate::java::attempt;
use crate::reach::causes::How;
use crate::requests::Requests;

pub(crate) struct Trained {
    training: Training,
    /// By [`jit::stable_name`]. Those that the build cannot load are here too, so that it tries once.
    classes: FxHashMap<String, Option<Link<Class>>>,
}

/// What training ran.
pub(crate) struct Usage {
    /// In the order of their first calls.
    pub(crate) methods: Vec<Link<Method>>,
    pub(crate) hot: FxHashSet<Link<Method>>,
}

impl Trained {
    /// `None` for a build without training.
    pub(super) fn new(training: Training) -> Option<Self> {
        (!training.is_empty()).then(|| Self { training, classes: FxHashMap::default() })
    }

    /// Asks for the resources that training read.
    pub(crate) fn add_requests(&self, requests: &mut Requests) {
        self.training.resources().for_each(|path| requests.add_resource(path));
    }

    /// Loads and links the classes that training loaded, and starts the analysis from the methods that it ran. That
    /// covers what only reflection reaches.
    pub(super) fn add_roots(
        &mut self,
        env: &mut Env,
        loader: Link<Loader>,
        analysis: &mut Prediction,
        initializer: &mut Initializer,
    ) {
        let mut find = |name: &str| *self.classes.entry(name.to_owned()).or_insert_with(|| load(env, loader, name));
        let loaded: Vec<_> = self.training.classes().filter_map(&mut find).collect();
        let executed = self.training.executed(find);
        loaded.iter().for_each(|&class| _ = attempt(env, |env| env.link_class(class)));
        // Only reading an annotation loads its type.
        loaded.iter().for_each(|&class| analysis.policy.note_annotation_type(class));
        analysis.policy.trained = Some(loaded.into_iter().collect());
        for method in executed {
            if method.name != "<clinit>" || !initializer.try_initialize(env, method.holder) {
                analysis.add_root_by(How::Training, method);
            }
        }
    }

    /// Hands the profiles to the compiler, now that the hidden classes exist.
    pub(crate) fn install_profiles(&mut self, analysis: &Prediction) -> Usage {
        let hidden: FxHashSet<_> =
            analysis.reachable().iter().map(|it| it.holder).filter(|it| it.is_hidden()).collect();
        let mut hidden = Vec::from_iter(hidden);
        hidden.sort_unstable_by_key(|class| class.number);
        for class in hidden {
            self.classes.entry(jit::stable_name(class)).or_default().get_or_insert(class);
        }
        let find = |name: &str| *self.classes.get(name)?;
        let (mut methods, mut seen) = (self.training.executed(find), FxHashSet::default());
        methods.retain(|&method| seen.insert(method) && !(method.name == "<clinit>" && method.holder.is_initialized()));
        Usage { methods, hot: self.training.install(find) }
    }
}

/// A hidden class has no name to load it by. The analysis makes those of lambdas when it links their call sites.
fn load(env: &mut Env, loader: Link<Loader>, name: &str) -> Option<Link<Class>> {
    (!name.contains('+')).then(|| attempt(env, |env| env.load_class(loader, Symbol::new(name))))?
}
