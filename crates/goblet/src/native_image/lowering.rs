//! Turns a program's use of GraalVM's C interface into plain Java, by `Lowering.java`.

use std::path::{Path, PathBuf};

use builder::BuildOptions;
use classpath::{ClassPath, Result, Source};
use memchr::memmem;

use super::rewriting::{Job, Rewriter, Rewritten, find_classes, main_class};
use super::{library, substitutions};

/// What `Classes.isOfCInterface` lists, after `org/graalvm/`.
const INTERFACE: [&str; 8] = [
    "word/",
    "nativeimage/c/",
    "nativeimage/CurrentIsolate",
    "nativeimage/Isolate",
    "nativeimage/ObjectHandle",
    "nativeimage/PinnedObject",
    "nativeimage/StackValue",
    "nativeimage/UnmanagedMemory",
];

/// GraalVM's own classes use words for a runtime that goblet does not have. `Lowering.java` passes over them too.
const FOREIGN: [&str; 6] = [
    "com/oracle/svm/",
    "com/oracle/truffle/",
    "jdk/graal/",
    "org/graalvm/nativeimage/",
    "org/graalvm/polyglot/",
    "org/graalvm/word/",
];

/// The classes that mention the C interface, among those that `is_named` accepts. The code of a substitution counts
/// once it is in its target.
pub(super) fn find_users(sources: &[&Source], is_named: impl Fn(&str) -> bool + Sync) -> Result<Vec<String>> {
    const PREFIX: &str = "org/graalvm/";
    let mentions = |_: &str, bytes: &[u8]| {
        let is_listed = |at: usize| INTERFACE.iter().any(|it| bytes[at + PREFIX.len()..].starts_with(it.as_bytes()));
        memmem::find_iter(bytes, PREFIX).any(is_listed) && memmem::find(bytes, substitutions::ANNOTATION).is_none()
    };
    find_classes(sources, |name| !FOREIGN.iter().any(|it| name.starts_with(it)) && is_named(name), mentions)
}

/// Whether this Java source seems to use the C interface.
pub(crate) fn is_imported_by(source: &str) -> bool {
    INTERFACE.iter().chain(&["nativeimage/*"]).any(|it| source.contains(&format!("org/graalvm/{it}").replace('/', ".")))
}

/// Every jar and folder of classes. A folder on a module path may hold modules instead of being one.
pub(super) fn modules(module_path: &[PathBuf]) -> Vec<PathBuf> {
    let expand = |path: &PathBuf| match path.read_dir() {
        Ok(children) if !path.join("module-info.class").exists() => {
            let mut children: Vec<_> = children.flatten().map(|child| child.path()).collect();
            children.retain(|child| child.is_dir() || child.extension().is_some_and(|it| it == "jar"));
            children.sort();
            children
        }
        _ => vec![path.clone()],
    };
    module_path.iter().flat_map(expand).collect()
}

/// Changes the paths of `options`, and `api`. `None` if the program is no library, and has no use for the C interface.
pub(super) fn apply(
    rewriter: &Rewriter,
    options: &mut BuildOptions,
    api: &mut PathBuf,
    is_library: bool,
) -> Result<Option<Rewritten>> {
    let (class_path, mut modules) = (options.open_class_path()?, modules(&options.module_path));
    modules.retain(|module| module.exists());
    let on_module_path = ClassPath::open(&modules)?;
    let sources: Vec<_> = class_path.entries().iter().chain(on_module_path.entries()).map(|it| &it.source).collect();
    let users = find_users(&sources, |_| true)?;
    if users.is_empty() && !is_library {
        return Ok(None);
    }
    let (name, first_module) = (is_library.then(|| library::stem(&options.output)), 1 + class_path.entries().len());
    let paths = sources[..first_module - 1].iter().map(|it| it.path()).chain(modules.iter().map(PathBuf::as_path));
    let job = Job {
        main: "goblet.nativeimage.lower.Lowering",
        arguments: [name.unwrap_or_default(), main_class(options), first_module.to_string()]
            .into_iter()
            .chain(users)
            .collect(),
        class_path: &[api.as_path()].into_iter().chain(paths).collect::<Vec<&Path>>(),
        failure: "cannot compile the program's use of C",
    };
    let done = rewriter.run(options, job)?;
    *api = done.copy(0, api).expect("the API itself uses words");
    done.replace(&class_path, "goblet-lowered", options);
    for (module, position) in modules.iter_mut().zip(first_module..) {
        if let Some(copy) = done.copy(position, module) {
            options.added_by_build.push(copy.clone());
            *module = copy;
        }
    }
    options.module_path = modules;
    options.entry_points = Some(done.lines("entry").flat_map(|line| [line, "\n"]).collect());
    Ok(Some(done))
}
