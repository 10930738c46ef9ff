//! `--closed-world`: keeps only the classes and resources that the program is known to need.
//!
//! The build runs as any other. At its end, [`reach`] follows class files from what the image runs and holds, and from
//! what was asked for by name. The archive is then made again of what that found, without the classes that the image
//! has. It lists what was left out, so that a run can say what it missed.
//!
//! That analysis loads nothing and has no budget. `unseen.rs` lists what bytecode does not show.
//!
//! - The list holds hashes. So a run warns at a miss, even one that a library swallows.

mod files;
mod reach;
mod roots;
mod unseen;

use std::path::PathBuf;

use classpath::{Error, JImage, Result, Source};
use rustc_hash::FxHashSet;
use vm::{Env, Link, Method};

use self::files::Files;
use self::reach::Reach;
use crate::boot::Roots;
use crate::embed::{Embedded, Sources};
use crate::java::failure;
use crate::requests::{Requests, metadata};

/// What a closed world keeps of the archive. Paths are those that class loaders ask for.
pub(crate) struct Kept {
    /// Files that are loaded as classes.
    pub(crate) classes: FxHashSet<String>,
    /// The class files that the image stands in for.
    pub(crate) in_image: FxHashSet<String>,
    pub(crate) resources: FxHashSet<String>,
    /// The string constants in the JDK's reachable code, which tell what it reads from its home.
    pub(crate) jdk_strings: Vec<Vec<u8>>,
}

/// Reads reachability metadata from the program's `META-INF/native-image`, and from `folders`.
pub(crate) fn read_metadata(sources: &Sources, folders: &[PathBuf]) -> Result<Requests> {
    let mut requests = Requests::default();
    for source in sources.of_program() {
        if matches!(source, Source::Jar(jar) if jar.manifest().is_some_and(|it| it.get("Start-Class").is_some())) {
            let failure = format!("cannot build `{}` with `--closed-world`", source.path().display());
            let hint = "leave `--closed-world` out, or unpack the jar and name its parts with `-cp`";
            return Err(Error::new(failure, "the analysis does not look into nested jars", hint));
        }
        metadata::read_embedded(source, &mut requests)?;
    }
    folders.iter().try_for_each(|folder| metadata::read_folder(folder, &mut requests))?;
    Ok(requests)
}

/// The jars are about to be written anew, so the image must not keep their indexes.
pub(crate) fn close_class_path(env: &mut Env) -> Result<()> {
    env.scope(jdk::resume::close_class_path).map_err(|throw| failure(env, "close the class path", throw))
}

/// Finds the files that a run can need. `trained` are the methods that training ran.
pub(crate) fn find_files(
    jdk: &JImage,
    embedded: &Embedded,
    roots: &Roots,
    trained: &[Link<Method>],
    requests: &Requests,
) -> Result<Kept> {
    let files = Files::list(jdk, &embedded.modules, embedded.sources.of_program())?;
    let mut reach = Reach::new(&files);
    let in_image = roots::add(roots, trained, requests, &files, &mut reach)?;
    let kept = reach.finish();
    let owned = |paths: FxHashSet<&str>| paths.into_iter().map(str::to_owned).collect();
    let jdk_strings = kept.jdk_strings.into_iter().map(<[u8]>::to_vec).collect();
    Ok(Kept { classes: owned(kept.classes), in_image, resources: owned(kept.resources), jdk_strings })
}
