//! Heap dumps: on request through `HotSpotDiagnosticMXBean`, and when the heap is full.

use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use vm::{Env, Handle, Natives, Result, natives};

use super::convert::encode;
use super::errors::throw_io;
use crate::options::{Flag, FlagValue, with_process_id};
use crate::sys::Errno;

pub(super) const NATIVES: Natives = natives!(
    "com/sun/management/internal/HotSpotDiagnostic",
    [("dumpHeap0", "(Ljava/lang/String;Z)V", |env: &mut Env, _: Handle, path, only_live| dump_for_java(
        env, path, only_live
    ))]
);

pub(super) fn dump_for_java(env: &mut Env, path: Handle, only_live: bool) -> Result<()> {
    let path = encode(env, path)?;
    if only_live {
        vm::gc::collect(env);
    }
    write(env, Path::new(OsStr::from_bytes(path.as_bytes()))).map(drop).map_err(|error| throw_io(env, error.into()))
}

/// A dump holds the program's secrets, so only its owner may read it. It replaces no file, and leaves none that is
/// incomplete.
pub fn write(env: &mut Env, path: &Path) -> io::Result<u64> {
    let file = env.blocking(|| OpenOptions::new().write(true).create_new(true).mode(0o600).open(path))?;
    vm::heap_dump::write(env, file).inspect_err(|_| _ = std::fs::remove_file(path))
}

/// `-XX:+HeapDumpOnOutOfMemoryError`, with `java`'s words.
pub(crate) fn dump_full_heap(env: &mut Env, space: &str) {
    let value = |name| Flag::named(name).map(|flag| flag.value);
    let (Some(FlagValue::Switch(true)), Some(FlagValue::Text(option))) =
        (value("HeapDumpOnOutOfMemoryError"), value("HeapDumpPath"))
    else {
        return;
    };
    let path = path_for(&option);
    _ = writeln!(io::stdout(), "java.lang.OutOfMemoryError: {space}\nDumping heap to {} ...", path.display());
    _ = writeln!(io::stdout(), "{}", report(&path, || write(env, &path)));
}

/// Runs `dump`, and says in `java`'s words how it went.
pub fn report(path: &Path, dump: impl FnOnce() -> io::Result<u64>) -> String {
    let start = Instant::now();
    match dump() {
        Ok(size) => format!("Heap dump file created [{size} bytes in {:.3} secs]", start.elapsed().as_secs_f64()),
        Err(error) => format!("Unable to create {}: {}", path.display(), Errno::from(error)),
    }
}

/// `-XX:HeapDumpPath` names a file or a folder.
fn path_for(option: &str) -> PathBuf {
    let path = PathBuf::from(with_process_id(option));
    if option.is_empty() || path.is_dir() { path.join(with_process_id("java_pid%p.hprof")) } else { path }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_option_names_a_file_or_a_folder() {
        let (paths, id) = (["", "src", "out-%p-%%p.bin"].map(path_for), std::process::id());
        let expected = [format!("java_pid{id}.hprof"), format!("src/java_pid{id}.hprof"), format!("out-{id}-%p.bin")];
        assert_eq!(paths, expected.map(PathBuf::from));
    }
}
