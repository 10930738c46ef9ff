//! `--closed-world`: keeps only the classes and resources that the program is known to need.
//!
//! The build runs as any other. After the snapshot, the analysis runs again with a sound policy (`policy.rs`), from
//! what the image runs and holds, and from what was asked for by name (`roots.rs`). The archive is then made again of
//! the files that it found, without the classes that the image has.
//!
//! - The analysis adds metadata to the VM (`classes.rs`), which is why it follows the snapshot. It runs no Java and
//!   makes no object, so the snapshot's references stay valid.
//! - A class of the program is taken whole, with all that its constants name, so that reflection on it works. The JDK
//!   is followed method by method. A string that spells a class or a resource counts as naming it (`names.rs`).
//! - `unseen.rs` lists what the JDK's bytecode does not show.
//! - The archive lists hashes of what was left out. So a run warns at a miss, even one that a library swallows.

mod classes;
mod files;
mod names;
mod policy;
mod roots;
mod unseen;

use std::path::PathBuf;

use classpath::{Error, JImage, Result, Source};
use heap::ObjRef;
use rustc_hash::FxHashSet;
use vm::{Class, Env, Link, Method, Symbol};

use self::classes::Classes;
use self::files::Files;
use self::policy::ClosedWorld;
use super::analysis::Analysis;
use crate::boot::Roots;
use crate::embed::{Embedded, Sources};
use crate::java::failure;
use crate::requests::{Requests, metadata};

/// What the image holds and is known to run.
pub(crate) struct InImage<'a> {
    pub(crate) classes: &'a [Link<Class>],
    pub(crate) objects: &'a [ObjRef],
    pub(crate) roots: &'a Roots,
    /// The methods that training ran.
    pub(crate) trained: &'a [Link<Method>],
}

/// What a closed world keeps of the archive. Paths are those that class loaders ask for.
pub(crate) struct Kept {
    /// Files that are loaded as classes.
    pub(crate) classes: FxHashSet<String>,
    /// The class files that the image stands in for.
    pub(crate) in_image: FxHashSet<String>,
    pub(crate) resources: FxHashSet<String>,
    /// The string constants in the JDK's reachable code, which tell what it reads from its home.
    pub(crate) jdk_strings: FxHashSet<Symbol>,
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

/// Finds the files that a run can need.
pub(crate) fn find_files(
    env: &mut Env,
    jdk: &JImage,
    embedded: &Embedded,
    image: &InImage,
    requests: &Requests,
) -> Result<Kept> {
    let files = Files::list(jdk, &embedded.modules, embedded.sources.of_program())?;
    let classes = Classes::new(&files, &embedded.modules, image.classes);
    let mut analysis = Analysis::new(ClosedWorld::new(&files, classes));
    analysis.add_image(image);
    analysis.add_requests(requests)?;
    analysis.run(env, &mut |_, _| false, |_, _| {});

    let ClosedWorld { classes, resources, jdk_strings, .. } = analysis.policy;
    let owned = |paths: FxHashSet<&str>| paths.into_iter().map(str::to_owned).collect();
    let in_image = image.classes.iter().filter(|&&class| classes::is_found_by_name(class));
    let in_image = in_image.map(|class| format!("{}.class", class.name)).collect();
    Ok(Kept { classes: owned(classes.read), in_image, resources: owned(resources), jdk_strings })
}
