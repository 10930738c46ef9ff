//! What to build: the program, its files and its options.

use std::path::PathBuf;

use classpath::{ClassPath, Include, Jar, Jdk, Result, Source};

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
    pub jdk: Jdk,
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
    pub output: PathBuf,
    /// Whether to add debug information. Its lines come from code that is compiled with `jit::Settings::for_debugger`.
    pub symbols: bool,
    /// Whether TLS trusts the authorities of the machine that the executable runs on, and not those of the JDK.
    pub system_roots: bool,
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
