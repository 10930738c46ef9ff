//! The files in which GraalVM describes a build to other tools, and its verdict on warnings.

use std::fs;
use std::path::{Path, PathBuf};

use builder::{BuildOptions, Summary};
use classpath::{Error, Result};
use serde_json::{Value, json};

use crate::progress::Display;

const BUILD_OUTPUT: &str = "-H:BuildOutputJSONFile";

/// For a figure that goblet does not count.
const UNKNOWN: i64 = -1;

#[derive(Debug, Default)]
pub(super) struct Reports {
    /// `-H:BuildOutputJSONFile`.
    pub(super) build_output: Option<PathBuf>,
    /// `-H:+GenerateBuildArtifactsFile`.
    pub(super) lists_artifacts: bool,
    /// `-H:+PrintClassInitialization`.
    pub(super) lists_initialization: bool,
    /// `-Werror`.
    pub(super) fails_on_warnings: bool,
}

/// A build that has written its executable.
pub(crate) struct Built<'a> {
    pub(crate) options: &'a BuildOptions,
    pub(crate) processor: &'a str,
    pub(crate) summary: &'a Summary,
    pub(crate) display: &'a Display,
}

impl Reports {
    /// Makes the reports' folders, and names the one on initialization unless `initialization` does already.
    pub(super) fn prepare(&self, executable: &Path, initialization: &mut Option<PathBuf>) -> Result<()> {
        if self.lists_initialization && initialization.is_none() {
            let file = executable.with_file_name("reports").join("class_initialization_report.txt");
            make_room(&file, "--initialization-report")?;
            *initialization = Some(file);
        }
        self.build_output.iter().try_for_each(|file| make_room(file, BUILD_OUTPUT))
    }

    /// `headers` are those of a library, which go beside it.
    pub(super) fn write(&self, built: &Built, headers: &[PathBuf]) -> Result<()> {
        let executable = &built.options.output;
        if self.fails_on_warnings && built.display.has_warned() {
            // What is left of a failed build must not pass for its result.
            let _ = fs::remove_file(executable);
            let failure = format!("cannot build `{}`", executable.display());
            return Err(Error::new(failure, "`-Werror` makes the warnings above errors", "mend them, or take it out"));
        }
        for header in headers {
            let unreadable =
                |error: std::io::Error| Error::new("cannot read a header", error.to_string(), "build again");
            builder::write_file(
                &executable.with_file_name(name(header)),
                &fs::read(header).map_err(unreadable)?,
                "-o",
            )?;
        }
        let write =
            |file: &Path, value: Value, option| builder::write_file(file, format!("{value:#}\n").as_bytes(), option);
        if let Some(file) = &self.build_output {
            write(file, statistics(built), BUILD_OUTPUT)?;
        }
        if self.lists_artifacts {
            let list = executable.with_file_name("build-artifacts.json");
            let mut artifacts = match headers.iter().map(|header| name(header)).collect::<Vec<_>>() {
                none if none.is_empty() => json!({ "executables": [name(executable)] }),
                headers => json!({ "shared_libraries": [name(executable)], "c_headers": headers }),
            };
            if let Some(file) = &self.build_output {
                artifacts["build_info"] = json!([relative(file, &list).to_string_lossy()]);
            }
            write(&list, artifacts, "-o")?;
        }
        Ok(())
    }
}

fn make_room(file: &Path, option: &str) -> Result<()> {
    // The check reports a folder that could not be made.
    let _ = file.parent().map(fs::create_dir_all);
    builder::check_file(file, option)
}

fn name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The path that leads to `file` from the folder of `from`.
fn relative(file: &Path, from: &Path) -> PathBuf {
    let [file, folder] = [file, &from.with_file_name(".")].map(|it| it.canonicalize().unwrap_or_else(|_| it.into()));
    let shared = file.iter().zip(&folder).take_while(|(left, right)| left == right).count();
    folder.iter().skip(shared).map(|_| "..".as_ref()).chain(file.iter().skip(shared)).collect()
}

/// Follows version 0.9.4 of GraalVM's `build-output-schema`.
fn statistics(Built { options, processor, summary, display }: &Built) -> Value {
    let counts = |count: i64| json!({ "total": count, "reachable": count, "reflection": UNKNOWN, "jni": UNKNOWN });
    let mut methods = counts(summary.compiled_methods as i64);
    methods["foreign_downcalls"] = UNKNOWN.into();
    methods["foreign_upcalls"] = UNKNOWN.into();
    json!({
        "general_info": {
            "name": name(&options.output),
            "graalvm_version": super::version::PRODUCT,
            "java_version": options.jdk.version(),
            "vendor_version": super::version::PRODUCT,
            "graal_compiler": { "optimization_level": "2", "march": processor },
            "c_compiler": null,
            "garbage_collector": "goblet generational",
        },
        "analysis_results": { "types": counts(summary.classes as i64), "fields": counts(UNKNOWN), "methods": methods },
        "image_details": {
            "total_bytes": summary.file_size,
            "code_area": { "bytes": summary.code_size, "compilation_units": summary.compiled_methods },
            // GraalVM keeps metadata and resources in its image heap.
            "image_heap": {
                "bytes": summary.heap_size + summary.metadata_size + summary.archive_size,
                "objects": { "count": summary.objects },
                "resources": { "count": UNKNOWN, "bytes": summary.archive_size },
            },
        },
        "resource_usage": {
            "cpu": {
                "load": UNKNOWN,
                "parallelism": rayon::current_num_threads(),
                "total_cores": std::thread::available_parallelism().map_or(UNKNOWN, |count| count.get() as i64),
            },
            "garbage_collection": { "count": UNKNOWN, "max_heap": UNKNOWN, "total_secs": UNKNOWN },
            "memory": {
                "system_total": bytes_in("/proc/meminfo", "MemTotal:").unwrap_or(UNKNOWN),
                "peak_rss_bytes": bytes_in("/proc/self/status", "VmHWM:").unwrap_or(UNKNOWN),
            },
            "total_secs": display.elapsed().as_secs_f64(),
        },
    })
}

/// Reads a line such as `MemTotal: 1024 kB`.
fn bytes_in(file: &str, key: &str) -> Option<i64> {
    let text = fs::read_to_string(file).ok()?;
    let kilobytes = text.lines().find_map(|line| line.strip_prefix(key))?.strip_suffix("kB")?;
    kilobytes.trim().parse::<i64>().ok()?.checked_mul(1024)
}
