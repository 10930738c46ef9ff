//! Applies the class path's `@TargetClass` classes, by `Substituter.java`.

use std::ffi::OsString;
use std::path::Path;

use builder::{BuildOptions, JdkChanges};
use classfile::{ClassFile, annotation};
use classpath::{ClassPath, Result, Source};

use super::rewriting::{Job, Rewriter, Rewritten, find_classes, main_class};

pub(super) const ANNOTATION: &[u8] = b"Lcom/oracle/svm/core/annotate/TargetClass;";

/// `None` if there are no substitutions.
pub(super) fn find(rewriter: &Rewriter, options: &BuildOptions, api: &Path) -> Result<Option<Rewritten>> {
    let class_path = ClassPath::open(&options.class_path)?;
    let sources: Vec<&Source> = class_path.entries().iter().map(|entry| &entry.source).collect();
    let names = find_classes(&sources, |_| true, is_annotated)?;
    if names.is_empty() {
        return Ok(None);
    }
    let job = Job {
        main: "goblet.nativeimage.substitute.Substituter",
        arguments: [main_class(options)].into_iter().chain(names.iter().map(|name| name.replace('/', "."))).collect(),
        class_path: &[api].into_iter().chain(sources.iter().map(|source| source.path())).collect::<Vec<_>>(),
        failure: "cannot apply the substitutions",
    };
    rewriter.run(options, job).map(Some)
}

fn is_annotated(name: &str, bytes: &[u8]) -> bool {
    ClassFile::parse_trusted(bytes).is_ok_and(|class| {
        let mut types = annotation::type_indices(class.annotations.declaration.unwrap_or_default());
        class.name == name.as_bytes() && types.any(|index| class.constants.utf8(index).is_ok_and(|it| it == ANNOTATION))
    })
}

/// Has the build take the changed classes, and the patches of the JDK's modules.
pub(super) fn apply(
    rewriter: &Rewriter,
    done: &Rewritten,
    options: &mut BuildOptions,
    is_verbose: bool,
) -> Result<JdkChanges> {
    match done.lines("passed").count() {
        _ if is_verbose => done.lines("passed").for_each(|line| rewriter.progress.note(line)),
        0 => {}
        count => rewriter.progress.note(&format!(
            "goblet has no need of {count} of the libraries' substitutes, and keeps the original code; `--verbose` lists them"
        )),
    }
    done.replace(&ClassPath::open(&options.class_path)?, "goblet-substituted", options);
    let modules = done.folder.path().join("modules");
    let mut patched: Vec<_> = modules.read_dir().into_iter().flatten().flatten().map(|it| it.file_name()).collect();
    patched.sort();
    let patch = |module: &OsString| format!("--patch-module={}={}", module.display(), modules.join(module).display());
    options.vm_options.extend(done.lines("option").map(str::to_owned).chain(patched.iter().map(patch)));
    let words = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>();
    Ok(JdkChanges {
        switch: done.lines("switch").last().map(str::to_owned),
        lent: done.lines("lend").flat_map(|line| words(line).try_into()).collect(),
        methods: done.lines("method").flat_map(|line| words(line).try_into()).collect(),
    })
}
