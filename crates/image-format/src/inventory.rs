//! What an executable holds, and why. A build writes it as the image's last part, which no run touches.
//!
//! It has no time and no path of the build's machine, so the same inputs give the same bytes.

use std::collections::BTreeMap;

use classpath::{Archive, ArchiveWriter};
use serde::{Deserialize, Serialize};

/// The part is an archive of this one file, which makes it compressed and checked.
const FILE: &str = "inventory";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Inventory {
    pub goblet_version: String,
    pub main_class: String,
    pub vm_options: Vec<String>,
    /// The JDK's `release` file, as far as it names the JDK.
    pub jdk: BTreeMap<String, String>,
    pub modules: Vec<Module>,
    /// The class path, the module path, and what options such as `--patch-module` name.
    pub libraries: Vec<Library>,
    pub crates: Vec<Crate>,
    /// Whether glibc is linked into the runtime.
    pub has_c_library: bool,
    pub notices: Vec<Notice>,
    /// Sorted by name.
    pub classes: Vec<Class>,
    pub steps: Vec<Step>,
}

/// A module of the JDK.
#[derive(Debug, Serialize, Deserialize)]
pub struct Module {
    pub name: String,
    pub reason: String,
    /// Compressed.
    pub size: u32,
}

/// A jar or a folder of the program.
#[derive(Debug, Serialize, Deserialize)]
pub struct Library {
    /// In the executable's archive or, for a nested jar, in the library around it.
    pub path: String,
    /// For a folder, compressed.
    pub size: u64,
    /// A folder has none.
    pub digests: Option<Digests>,
    /// What the manifest gives.
    pub version: Option<String>,
    /// From each `pom.properties`. A shaded jar has one for each library that was merged into it.
    pub artifacts: Vec<Artifact>,
    /// 0 on the class path or the module path. A nested jar follows the library around it, and is one deeper.
    pub depth: u8,
}

impl Library {
    /// The file's name, or for a folder its whole path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().filter(|_| self.digests.is_some()).unwrap_or(&self.path)
    }
}

/// In hexadecimal. Maven repositories look a jar up by its SHA-1.
#[derive(Debug, Serialize, Deserialize)]
pub struct Digests {
    pub sha1: String,
    pub sha256: String,
}

/// Maven's coordinates.
#[derive(Debug, Serialize, Deserialize)]
pub struct Artifact {
    pub group: String,
    pub name: String,
    pub version: String,
}

/// A Rust crate in the runtime.
#[derive(Debug, Serialize, Deserialize)]
pub struct Crate {
    pub name: String,
    pub version: String,
    /// An SPDX expression.
    pub licence: String,
    pub sha256: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Notice {
    /// What came with this text.
    pub subjects: Vec<String>,
    pub text: String,
}

/// A class that is loaded in the image. Sizes are in bytes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Class {
    pub name: String,
    /// The name of its module or library.
    pub origin: String,
    pub is_jdk: bool,
    pub methods: u16,
    pub compiled_methods: u16,
    pub code_size: u32,
    /// Without the names, which classes share.
    pub metadata_size: u32,
    pub instances: u32,
    pub instances_size: u32,
    pub loaded_by: StepId,
    /// None if there is nothing to run or to wait for.
    pub initialization: Option<Initialization>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Initialization {
    pub at_build_time: bool,
    /// Follows "since".
    pub reason: String,
    /// The class that it waits for.
    pub needs: Option<String>,
    pub asked_by: Option<StepId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StepId(pub u32);

/// One link in a chain of causes. Chains share their beginnings.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    /// An earlier step.
    pub after: Option<StepId>,
    pub text: String,
}

impl Inventory {
    pub fn class(&self, name: &str) -> Option<&Class> {
        self.classes.binary_search_by_key(&name, |class| &class.name).ok().map(|position| &self.classes[position])
    }

    /// The chain that ends in `last`, from its beginning. The subject of each phrase is what the one before it names.
    pub fn chain(&self, last: StepId) -> Vec<&str> {
        let earlier = |&StepId(id): &StepId| self.steps.get(id as usize)?.after.filter(|after| after.0 < id);
        let steps = std::iter::successors(Some(last), earlier).filter_map(|StepId(id)| self.steps.get(id as usize));
        let mut chain: Vec<_> = steps.map(|step| step.text.as_str()).collect();
        chain.reverse();
        chain
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut archive = ArchiveWriter::new();
        let bytes = postcard::to_allocvec(self).expect("every length is known");
        archive.add_compressed(FILE, &bytes).expect("the archive is empty");
        archive.to_bytes()
    }

    pub fn from_bytes(part: &[u8]) -> Option<Self> {
        let archive = Archive::new(part)?;
        // Piece by piece, since a damaged archive may claim any size.
        let (file, mut bytes, mut piece) = (archive.file(FILE)?, Vec::new(), vec![0; 1 << 16]);
        while let count @ 1.. = file.read_at(bytes.len() as u64, &mut piece).ok()? {
            bytes.extend_from_slice(&piece[..count]);
        }
        postcard::from_bytes(&bytes).ok()
    }
}
