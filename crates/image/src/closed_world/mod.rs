//! `--closed-world`: keeps only the classes and resources that the program is known to need.
//!
//! The build runs as any other. At its end, [`reach`] follows class files from what the image runs and holds, and from
//! what was asked for by name. The archive is then made again of what that found, without the classes that the image
//! has. It lists what was left out, so that a run can say what it missed.
//!
//! That analysis loads nothing and has no budget. `unseen.rs` lists what bytecode does not show.
//!
//! - The list holds hashes. So a run warns at a miss, even one that a library swallows.
//! - The metadata is compressed in pieces, which a fault handler unpacks (`packed.rs`). So no system call may be given
//!   an address in metadata that nothing has read.

mod files;
pub(crate) mod metadata;
mod reach;
mod repack;
mod roots;
mod unseen;

use std::path::PathBuf;

use classpath::Source;

use self::files::Files;
use self::reach::Reach;
use crate::{Build, Error, Feature, Result};

pub struct ClosedWorld {
    metadata_folders: Vec<PathBuf>,
}

impl ClosedWorld {
    /// Reads reachability metadata from these folders, and from the program's `META-INF/native-image`.
    pub fn new(metadata_folders: Vec<PathBuf>) -> Self {
        Self { metadata_folders }
    }
}

/// The class path, then the module path.
fn sources<'a>(build: &Build<'a>) -> impl Iterator<Item = &'a Source> + use<'a> {
    build.class_path.entries().iter().map(|entry| &entry.source).chain(build.module_path)
}

impl Feature for ClosedWorld {
    fn after_registration(&mut self, build: &mut Build) -> Result<()> {
        for source in sources(build) {
            if matches!(source, Source::Jar(jar) if jar.manifest().is_some_and(|it| it.get("Start-Class").is_some())) {
                let failure = format!("cannot build `{}` with `--closed-world`", source.path().display());
                let hint = "leave `--closed-world` out, or unpack the jar and name its parts with `-cp`";
                return Err(Error::new(failure, "the analysis does not look into nested jars", hint));
            }
            metadata::read_embedded(source, &mut build.requests)?;
        }
        self.metadata_folders.iter().try_for_each(|folder| metadata::read_folder(folder, &mut build.requests))
    }

    /// The jars are about to be written anew, so the image must not keep their indexes.
    fn before_compilation(&mut self, build: &mut Build) -> Result<()> {
        build.env.scope(jdk::resume::close_class_path).map_err(|throw| build.failure("close the class path", throw))
    }

    fn before_writing(&mut self, build: &mut Build) -> Result<()> {
        let jdk = build.jdk.open_image()?;
        let files = Files::list(&jdk, build.modules, sources(build))?;
        let mut reach = Reach::new(&files);
        let in_image = roots::add(build, &files, &mut reach)?;
        let kept = reach.finish();
        build.archive = repack::archive(build, &files, &kept, &in_image)?.leak();
        build.packs_metadata = true;
        Ok(())
    }
}
