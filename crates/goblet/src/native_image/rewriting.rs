//! Runs the Java that rewrites a program's classes.
//!
//! It runs parts of the program, and its result must be ready before the build packs the jars and boots. So a second
//! goblet runs it, and only if there is something to do.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use builder::{BuildOptions, Program, Progress};
use classpath::{ClassPath, Error, Result, Source};
use jdk::resume::hosting::Surroundings;
use rayon::prelude::*;
use tempfile::TempDir;

/// What all rewriting shares.
pub(super) struct Rewriter<'a> {
    pub(super) surroundings: &'a Surroundings,
    /// The changed files go into a new folder in this one.
    pub(super) scratch: &'a Path,
    pub(super) progress: &'a dyn Progress,
}

/// One run.
pub(super) struct Job<'a> {
    /// A class of `java/nativeimage`. It takes a folder to write to, and then `arguments`.
    pub(super) main: &'a str,
    pub(super) arguments: Vec<String>,
    /// goblet's own jar, and then the program's files.
    pub(super) class_path: &'a [&'a Path],
    pub(super) failure: &'a str,
}

pub(super) struct Rewritten {
    pub(super) folder: TempDir,
    /// What `Report.java` has printed.
    printed: String,
}

impl Rewritten {
    /// The rest of each line of the report that starts with `kind`.
    pub(super) fn lines(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.printed.lines().filter_map(move |line| line.strip_prefix('\u{1}')?.strip_prefix(kind)?.strip_prefix(' '))
    }

    /// The changed copy of what was at this position of the job's class path, if there is one.
    pub(super) fn copy(&self, position: usize, original: &Path) -> Option<PathBuf> {
        let copy = self.folder.path().join("jars").join(position.to_string()).join(original.file_name()?);
        copy.exists().then_some(copy)
    }

    /// Has the build take the changed jars, and the changed classes of folders, which are in `loose`.
    pub(super) fn replace(&self, class_path: &ClassPath, loose: &str, options: &mut BuildOptions) {
        for (entry, position) in class_path.entries().iter().zip(1..) {
            if let Some(copy) = self.copy(position, entry.source.path()) {
                options.replaced_jars.retain(|(original, _)| *original != entry.real_path);
                options.replaced_jars.push((entry.real_path.clone(), copy));
            }
        }
        options.added_by_build.push(self.folder.path().join(loose));
        options.class_path.insert(0, self.folder.path().join(loose));
    }
}

/// Empty for a module.
pub(super) fn main_class(options: &BuildOptions) -> String {
    if let Program::Class(main) = &options.program { main.clone() } else { String::new() }
}

impl Rewriter<'_> {
    pub(super) fn run(&self, options: &BuildOptions, job: Job) -> Result<Rewritten> {
        let failed = |cause: String, hint: &str| Error::new(job.failure, cause, hint);
        let folder =
            std::fs::create_dir_all(self.scratch).and_then(|()| TempDir::with_prefix_in("goblet-", self.scratch));
        let folder =
            folder.map_err(|it| failed(it.to_string(), "set TMPDIR or `-H:TempDirectory` to a writable folder"))?;
        let joined =
            std::env::join_paths(job.class_path).map_err(|error| failed(error.to_string(), "rename that file"))?;

        let mut run = Command::new("/proc/self/exe");
        run.env_clear()
            .envs(self.surroundings.environment.iter().cloned())
            .stdin(Stdio::null())
            .stderr(Stdio::inherit());
        run.args(["run", "-Xshare:off", "--jdk"]).arg(options.host_jdk.home());
        if options.architecture != target::host::ARCHITECTURE {
            run.arg(format!("-Dgoblet.c.target={}", options.architecture.java_name()));
        }
        run.args(options.vm_options.iter().filter(|option| *option == "--enable-preview"));
        run.args(self.surroundings.properties.iter().map(|(name, value)| format!("-D{name}={value}")));
        run.args([OsStr::new("-cp"), &joined, job.main.as_ref(), folder.path().as_ref()]).args(job.arguments);
        let output = run.output().map_err(|error| failed(error.to_string(), "allow the build more processes"))?;
        let rewritten = Rewritten { folder, printed: String::from_utf8_lossy(&output.stdout).into_owned() };
        rewritten.lines("warning").for_each(|warning| self.progress.warn(warning));
        match rewritten.printed.trim_end().splitn(4, '\0').collect::<Vec<_>>()[..] {
            _ if output.status.success() => Ok(rewritten),
            [_, failure, cause, hint] => Err(Error::new(failure, cause, hint)),
            _ => {
                let hint = "check the code that it runs: `onlyWith` conditions and `@CContext` directives";
                Err(failed(format!("the process for that ended with {}", output.status), hint))
            }
        }
    }
}

/// The sorted internal names of the classes that `is_named` and then `has_contents` accept.
pub(super) fn find_classes(
    sources: &[&Source],
    is_named: impl Fn(&str) -> bool + Sync,
    has_contents: impl Fn(&str, &[u8]) -> bool + Sync,
) -> Result<Vec<String>> {
    let search = |source: &&Source| {
        let files = source.files()?;
        let named =
            files.par_iter().filter_map(|file| Some((file, file.strip_suffix(".class").filter(|it| is_named(it))?)));
        let found = named.map(|(file, name)| {
            Ok(has_contents(name, &source.read(file)?.unwrap_or_default()).then(|| name.to_owned()))
        });
        found.filter_map(Result::transpose).collect::<Result<Vec<_>>>()
    };
    let mut names = sources.par_iter().map(search).collect::<Result<Vec<_>>>()?.concat();
    names.sort();
    names.dedup();
    Ok(names)
}
