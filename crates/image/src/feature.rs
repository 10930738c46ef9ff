//! The parts of a build, and what they share.

use std::fmt;

use classpath::{ClassPath, Jdk, Source};
use vm::{Env, Link, Method, Throw};

use crate::inventory::History;
use crate::{Cache, Compiled, Error, Requests, Result};

/// In the order in which a build passes through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Packing,
    Booting,
    Analyzing,
    Compiling,
    Writing,
}

impl Stage {
    pub const ALL: [Self; 5] = [Self::Packing, Self::Booting, Self::Analyzing, Self::Compiling, Self::Writing];
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Packing => "Packing",
            Self::Booting => "Booting",
            Self::Analyzing => "Analyzing",
            Self::Compiling => "Compiling",
            Self::Writing => "Writing",
        })
    }
}

/// Hears how a build is going, from any thread. `()` is deaf.
pub trait Progress: Sync {
    /// A stage begins, and the one before it has ended.
    fn stage(&self, _stage: Stage) {}

    /// The stage has done `done` of `total` steps. The total may grow.
    fn advance(&self, _done: usize, _total: usize) {}

    fn warn(&self, _message: &str) {}
}

impl Progress for () {}

/// A build whose VM has booted and has loaded the main class, without initializing it.
pub struct Build<'a> {
    /// The main thread, which is the only one that runs Java.
    pub env: Env,
    pub jdk: &'a Jdk,
    pub progress: &'a dyn Progress,
    pub cache: &'a Cache,
    /// The program's files on this machine. The VM reads its own copies, at the paths that they have in the executable.
    pub class_path: &'a ClassPath,
    pub module_path: &'a [Source],
    /// The JDK modules that the executable has, sorted.
    pub modules: &'a [String],
    /// None in an image of the JDK alone, which `goblet run` starts from.
    pub main: Option<jdk::Main>,
    /// What nearly every run executes besides the program: starting up, printing a line and shutting down. They should
    /// be compiled, and come first in `code`.
    pub startup_methods: Vec<Link<Method>>,
    /// Other methods that are likely to run, though no analysis could tell.
    pub likely_methods: Vec<Link<Method>>,
    /// What training ran, in the order of the first calls. What those methods use is laid out in that order.
    pub(crate) trained_methods: Vec<Link<Method>>,
    /// Features may add to this until the analysis ends.
    pub requests: Requests,
    /// The files for the executable. They start as those that the build's VM sees.
    pub(crate) archive: &'static [u8],
    /// Whether to store the metadata [compressed](crate::packed).
    pub(crate) packs_metadata: bool,
    /// The processor that `code` needs.
    pub(crate) level: jit::Level,
    /// The metadata that the runtime reads when it looks up classes and members by name at start.
    pub(crate) searched: Vec<vm::meta::Block>,
    pub(crate) reflective_writes: &'a crate::initialize::ReflectiveWrites,
    pub(crate) settled: crate::hosted::Settled,
    /// In the order of the image. No Java may run once this holds a record, since records name objects that can move.
    pub code: Vec<Compiled>,
}

impl Build<'_> {
    /// Catches the pending exception and turns it into the build's failure.
    pub fn failure(&self, doing: &str, throw: Throw) -> Error {
        failure(&self.env, doing, throw)
    }
}

pub(crate) fn failure(env: &Env, doing: &str, throw: Throw) -> Error {
    let hint = "if the program runs on `java`, this is a fault in goblet: please report it";
    Error::new(format!("cannot {doing}"), env.describe(env.catch(throw)), hint)
}

/// A part of the build. At each stage, the hook of every feature runs in the order of the list.
///
/// Java may run in the hooks up to `before_compilation`. After those, the heap is as the executable will find it.
pub trait Feature: Send {
    /// The VM has booted.
    fn after_registration(&mut self, _build: &mut Build) -> Result<()> {
        Ok(())
    }

    fn during_setup(&mut self, _build: &mut Build) -> Result<()> {
        Ok(())
    }

    fn before_analysis(&mut self, _build: &mut Build) -> Result<()> {
        Ok(())
    }

    /// Returns whether it found something new. The round repeats until no feature has.
    fn during_analysis(&mut self, _build: &mut Build) -> Result<bool> {
        Ok(false)
    }

    fn after_analysis(&mut self, _build: &mut Build) -> Result<()> {
        Ok(())
    }

    fn before_compilation(&mut self, _build: &mut Build) -> Result<()> {
        Ok(())
    }

    /// Fills [`Build::code`].
    fn compile(&mut self, _build: &mut Build) -> Result<()> {
        Ok(())
    }

    fn before_writing(&mut self, _build: &mut Build) -> Result<()> {
        Ok(())
    }

    /// Hands over the reasons for what it did, which the executable keeps.
    fn explain(&mut self, _history: &mut History) {}

    /// The executable is complete.
    fn after_writing(&mut self) -> Result<()> {
        Ok(())
    }
}
