//! Applies the class path's `@TargetClass` classes.
//!
//! Their conditions are Java, and their result must be ready before the build packs the jars and boots. So a second
//! goblet runs `Substituter.java`, and only if there is something to do.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use builder::{BuildOptions, JdkChanges, Program, Progress};
use classfile::{ClassFile, annotation};
use classpath::{ClassPath, Error, Result, Source};
use jdk::resume::hosting::Surroundings;
use rayon::prelude::*;
use tempfile::TempDir;

const ANNOTATION: &[u8] = b"Lcom/oracle/svm/core/annotate/TargetClass;";

pub(super) struct Substituted {
    /// The changed classes of folders.
    pub(super) loose: PathBuf,
    /// As in [`BuildOptions::replaced_jars`].
    pub(super) jars: Vec<(PathBuf, PathBuf)>,
    /// The patches of the JDK's modules, and the access between modules that changed code needs.
    pub(super) vm_options: Vec<String>,
    pub(super) jdk: JdkChanges,
    pub(super) folder: TempDir,
}

/// What `Report.java` has printed.
#[derive(Default)]
struct Report<'a> {
    warnings: Vec<&'a str>,
    passed_over: Vec<&'a str>,
    vm_options: Vec<String>,
    jdk: JdkChanges,
}

impl<'a> Report<'a> {
    fn read(printed: &'a str) -> Self {
        let mut report = Self::default();
        for (kind, rest) in printed.lines().filter_map(|line| line.strip_prefix('\u{1}')?.split_once(' ')) {
            let words = || rest.split(' ').map(str::to_owned).collect::<Vec<_>>();
            match kind {
                "warning" => report.warnings.push(rest),
                "passed" => report.passed_over.push(rest),
                "option" => report.vm_options.push(rest.to_owned()),
                "switch" => report.jdk.switch = Some(rest.to_owned()),
                "lend" => report.jdk.lent.extend(<[_; 2]>::try_from(words())),
                "method" => report.jdk.methods.extend(<[_; 3]>::try_from(words())),
                _ => {}
            }
        }
        report
    }

    fn show(&self, is_verbose: bool, progress: &dyn Progress) {
        self.warnings.iter().for_each(|warning| progress.warn(warning));
        if is_verbose {
            self.passed_over.iter().for_each(|line| progress.note(line));
        } else if !self.passed_over.is_empty() {
            progress.note(&format!(
                "goblet has no need of {} of the libraries' substitutes, and keeps the original code; `--verbose` lists them",
                self.passed_over.len()
            ));
        }
    }
}

/// The changed files go into a new folder in `scratch`.
pub(super) fn apply(
    options: &BuildOptions,
    api: &Path,
    surroundings: &Surroundings,
    scratch: &Path,
    is_verbose: bool,
    progress: &dyn Progress,
) -> Result<Option<Substituted>> {
    let class_path = ClassPath::open(&options.class_path)?;
    let sources: Vec<&Source> = class_path.entries().iter().map(|entry| &entry.source).collect();
    let mut names = sources.par_iter().map(|source| annotated_classes(source)).collect::<Result<Vec<_>>>()?.concat();
    names.sort();
    names.dedup();
    if names.is_empty() {
        return Ok(None);
    }
    let failed = |cause: String, hint: &str| Error::new("cannot apply the substitutions", cause, hint);
    let folder = std::fs::create_dir_all(scratch).and_then(|()| TempDir::with_prefix_in("goblet-", scratch));
    let folder =
        folder.map_err(|it| failed(it.to_string(), "set TMPDIR or `-H:TempDirectory` to a writable folder"))?;
    let [jars, loose, modules] = ["jars", "goblet-substituted", "modules"].map(|name| folder.path().join(name));
    let paths: Vec<&Path> = [api].into_iter().chain(sources.iter().map(|source| source.path())).collect();

    let joined = std::env::join_paths(&paths).map_err(|error| failed(error.to_string(), "rename that file"))?;
    let mut run = Command::new("/proc/self/exe");
    run.env_clear().envs(surroundings.environment.iter().cloned()).stdin(Stdio::null()).stderr(Stdio::inherit());
    run.args(["run", "-Xshare:off", "--jdk"]).arg(options.jdk.home());
    run.args(options.vm_options.iter().filter(|option| *option == "--enable-preview"));
    run.args(surroundings.properties.iter().map(|(name, value)| format!("-D{name}={value}")));
    run.arg("-cp").arg(joined).arg("goblet.nativeimage.substitute.Substituter").arg(folder.path());
    run.arg(if let Program::Class(main) = &options.program { main } else { "" }).args(names);
    let output = run.output().map_err(|error| failed(error.to_string(), "allow the build more processes"))?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let report = Report::read(&printed);
    report.show(is_verbose, progress);
    if !output.status.success() {
        return Err(match printed.trim_end().splitn(4, '\0').collect::<Vec<_>>()[..] {
            [_, failure, cause, hint] => Error::new(failure, cause, hint),
            _ => failed(format!("their process ended with {}", output.status), "check their `onlyWith` conditions"),
        });
    }
    let copy = |position: usize, path: &Path| Some(jars.join(position.to_string()).join(path.file_name()?));
    let copies = class_path.entries().iter().zip(1..).filter_map(|(entry, position)| {
        Some((entry.real_path.clone(), copy(position, entry.source.path()).filter(|copy| copy.exists())?))
    });
    let Report { mut vm_options, jdk, .. } = report;
    let mut patched: Vec<_> = modules.read_dir().into_iter().flatten().flatten().map(|it| it.file_name()).collect();
    patched.sort();
    let patch = |module: &OsString| format!("--patch-module={}={}", module.display(), modules.join(module).display());
    vm_options.extend(patched.iter().map(patch));
    Ok(Some(Substituted { loose, jars: copies.collect(), vm_options, jdk, folder }))
}

/// Binary names.
fn annotated_classes(source: &Source) -> Result<Vec<String>> {
    let files = source.files()?;
    let found = files.par_iter().filter_map(|file| Some((file, file.strip_suffix(".class")?))).map(|(file, name)| {
        let bytes = source.read(file)?.unwrap_or_default();
        let is_annotated = ClassFile::parse_trusted(&bytes).is_ok_and(|class| {
            let mut types = annotation::type_indices(class.annotations.declaration.unwrap_or_default());
            class.name == name.as_bytes()
                && types.any(|index| class.constants.utf8(index).is_ok_and(|it| it == ANNOTATION))
        });
        Ok(is_annotated.then(|| name.replace('/', ".")))
    });
    found.filter_map(Result::transpose).collect()
}
