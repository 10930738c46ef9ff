//! Compiles single methods as a build would, to show how.

use std::path::PathBuf;

use classfile::Bci;
use classfile::bytecode::{decode, instructions};
use classpath::{Error, Jdk, Result};
use compiler::cfg::MAX_LOOP_TRIPS;
use jit::{Call, LikelyTarget, Oracle, Transcript};
use smallvec::SmallVec;
use vm::bindings::class_loader;
use vm::{Class, Env, Field, Link, Method, Symbol};

use crate::boot;
use crate::compile::Expectations;
use crate::initialize::{InitializationPolicy, Initializer};
use crate::reach::Prediction;

/// Methods of one class.
pub struct Methods<'a> {
    pub jdk: &'a Jdk,
    pub class_path: &'a [PathBuf],
    /// The internal name.
    pub class: &'a [u8],
    /// The name and the descriptor of each.
    pub members: &'a [(&'a [u8], &'a [u8])],
    /// Whether to compile as for code that is known to be hot, and for this processor.
    pub as_hot: bool,
    pub target: target::Target,
}

/// Stands in for the profile of hot code, without which no loop is worth unrolling: every loop runs long.
struct LongLoops<'a>(&'a Expectations<'a>);

impl Oracle for LongLoops<'_> {
    fn likely_targets(&self, call: Call) -> SmallVec<[LikelyTarget; 2]> {
        self.0.likely_targets(call)
    }

    fn branch_probability(&self, method: Link<Method>, bci: u16) -> Option<f32> {
        const LEAVING: f32 = 1.0 / MAX_LOOP_TRIPS;
        let (branch, target) = (Bci(bci), decode(&method.code, Bci(bci)).ok()?.0.targets().next()?);
        if target <= branch {
            return Some(1.0 - LEAVING);
        }
        // The innermost loop ends at the last jump back to its header.
        let jumps = instructions(&method.code).flatten().filter_map(|(from, it)| Some((it.targets().min()?, from)));
        let (_, end) = jumps.filter(|&(header, from)| (header..=from).contains(&branch)).max()?;
        (target > end).then_some(LEAVING)
    }

    fn target(&self) -> target::Target {
        let target = self.0.target;
        if target.runs_here() { target::Target::native() } else { target.levels().last().unwrap_or(target) }
    }

    fn is_constant(&self, field: Link<Field>) -> bool {
        self.0.is_constant(field)
    }
}

impl Methods<'_> {
    /// Analyzes a program that consists of these methods, and compiles each or says why it cannot. Of the program, only
    /// initializers run, and only as transactions. A process has one VM, so it can do this once.
    pub fn transcribe(&self) -> Result<Vec<std::result::Result<Transcript, String>>> {
        let classes = self.jdk.open_image()?;
        let mut options = jdk::Options { enable_preview: true, ..jdk::Options::default() };
        options.java_home = self.jdk.home().to_string_lossy().into_owned();
        // A build's VM has `/` as its directory.
        let here = std::env::current_dir().unwrap_or_default();
        let paths: Vec<_> = self.class_path.iter().map(|path| here.join(path).display().to_string()).collect();
        options.set_property("java.class.path", paths.join(":"));
        // Not every module is among the default roots.
        if let Some(module) = classes.find_class(self.class).map(|it| it.module()).filter(|&it| it != "java.base") {
            options.set_property("jdk.module.addmods.0", module);
        }
        boot::with_vm(options, classes, |env| {
            let class = self.load(env).map_err(|throw| {
                let failure = format!("cannot load `{}`", classfile::mutf8::to_str(self.class).replace('/', "."));
                let exception = env.catch(throw);
                let cause = format!("{}: {}", exception.class(), env.message_of(exception).unwrap_or_default());
                Error::new(failure, cause, "name the classes that it needs with `-cp`")
            })?;
            let find = |&(name, descriptor): &(&[u8], &[u8])| {
                class.declared_method(Symbol::new(name), Symbol::new(descriptor))
            };
            let methods: Vec<_> = self.members.iter().map(find).collect::<Option<_>>().ok_or_else(|| {
                let cause = "the JDK has another class of that name, which a loader finds first";
                Error::new(format!("cannot load `{class}`"), cause, "move the class to a package of its own")
            })?;
            let (mut analysis, mut initializer) =
                (Prediction::default(), Initializer::new(InitializationPolicy::default()));
            methods.iter().for_each(|&method| analysis.add_root(method));
            analysis.run(env, &mut |env, class| initializer.try_initialize(env, class), |_, _| {});
            let expected =
                &Expectations { types: analysis.types(), profiles: None, target: self.target, is_interpreter: false };
            let oracle: &dyn Oracle = if self.as_hot { &LongLoops(expected) } else { expected };
            let transcribe = |method| Transcript::of(env, oracle, method, self.as_hot).map_err(|why| why.to_string());
            Ok(methods.into_iter().map(transcribe).collect())
        })
    }

    fn load(&self, env: &mut Env) -> vm::Result<Link<Class>> {
        let loader = class_loader::GET_SYSTEM_CLASS_LOADER.call(env, &[])?;
        let class = env.load_class(vm::link::loader_of(env, loader.object()), Symbol::new(self.class))?;
        env.link_class(class)?;
        Ok(class)
    }
}
