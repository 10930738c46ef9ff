//! What to build: the program, its files and its options.

use std::path::PathBuf;

use classpath::{ClassPath, Include, Jar, Jdk, Result, Source};
use image_format::packed::Packer;
use target::Target;

use crate::exclusions::Exclusions;
use crate::requests::Requests;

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
    /// The one whose class library goes in, which is for the target.
    pub jdk: Jdk,
    /// The one that runs here: `javac`, training runs and goblet's own tools.
    pub host_jdk: Jdk,
    pub architecture: target::Architecture,
    pub program: Program,
    /// Folders and jars, with wildcards expanded.
    pub class_path: Vec<PathBuf>,
    /// Jars of the class path, each by its real path, with the changed copy that goes in instead.
    pub replaced_jars: Vec<(PathBuf, PathBuf)>,
    pub module_path: Vec<PathBuf>,
    /// The entries of those two paths that goblet itself has added. Where they are is an accident of the machine.
    pub added_by_build: Vec<PathBuf>,
    /// What to embed of the folders, besides their usual share.
    pub includes: Vec<Include>,
    pub named_resources: Option<NamedResources>,
    /// The options of `java` to bake in, without those that name the paths above. `--add-modules` also adds JDK modules
    /// to the executable.
    pub vm_options: Vec<String>,
    /// See [`launcher::Settings::entry_points`].
    pub entry_points: Option<String>,
    pub output: PathBuf,
    /// Whether to add debug information. Its lines come from code that is compiled with `jit::Settings::for_debugger`.
    pub symbols: bool,
    /// Whether TLS trusts the authorities of the machine that the executable runs on, and not those of the JDK.
    pub system_roots: bool,
}

/// How much of an image is compressed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    /// For a debugger, which would stop at each fault, for a library, which handles none, and for what is only cached.
    Nothing,
    /// What a run is not expected to touch.
    Cold,
    /// All but what every start needs, and the code that training found hot.
    Most,
}

impl Packing {
    /// Larger pieces and higher levels compress better, but take longer to unpack and to build.
    pub(crate) fn packer(self, target: Target, bytes: usize) -> Packer {
        // Each piece that a run unpacks is a mapping, and Linux allows a process 65,530.
        const MOST_PIECES: usize = 20_000;
        // So little is compressed only in a small program, which hardly touches it.
        const LITTLE: usize = 6 << 20;
        let (piece_size, level) = match self {
            Self::Most => (32 << 10, 6),
            _ if bytes < LITTLE => (32 << 10, 3),
            _ => (8 << 10, 3),
        };
        let least = (bytes / MOST_PIECES).next_power_of_two().max(target.page_size() as usize);
        Packer { target, piece_size: least.max(piece_size), level }
    }
}

/// The resources that GraalVM would embed. They go in even from a folder that gives only its code.
#[derive(Clone, Debug, Default)]
pub struct NamedResources {
    pub requests: Requests,
    /// Files of reachability metadata, or folders of them. Each folder's own `META-INF/native-image` counts too.
    pub metadata: Vec<PathBuf>,
    /// What stays out, even of a jar.
    pub exclusions: Exclusions,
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
