//! Runs commands in turn, and measures their time and memory.

#![expect(unsafe_code, reason = "the standard library does not report a child's peak memory")]

use std::fs::{self, File};
use std::io::{self, Seek};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use crate::Result;

/// A command, and what its runs took.
pub(crate) struct Contender {
    pub(crate) command: Command,
    /// A folder to delete ahead of each run.
    cold_cache: Option<PathBuf>,
    /// A cache from which to delete the code of earlier builds ahead of each run.
    kept_code: Option<PathBuf>,
    seconds: Vec<f64>,
    peak_bytes: u64,
    output: Option<blake3::Hash>,
}

impl Contender {
    /// The command sees none of this process's environment, which could hold options for a JVM.
    pub(crate) fn new(program: impl AsRef<Path>, folder: &Path) -> Self {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("LANG", "C.UTF-8").current_dir(folder).stdin(Stdio::null());
        Self { command, cold_cache: None, kept_code: None, seconds: Vec::new(), peak_bytes: 0, output: None }
    }

    #[must_use]
    pub(crate) fn args<A: AsRef<Path>>(mut self, arguments: impl IntoIterator<Item = A>) -> Self {
        for argument in arguments {
            self.command.arg(argument.as_ref());
        }
        self
    }

    #[must_use]
    pub(crate) fn with_cold_cache(self, folder: &Path) -> Self {
        Self { cold_cache: Some(folder.to_owned()), ..self }
    }

    #[must_use]
    pub(crate) fn without_kept_code(self, cache: &Path) -> Self {
        Self { kept_code: Some(cache.to_owned()), ..self }
    }

    /// The wall time of each run.
    pub(crate) fn seconds(&self) -> &[f64] {
        &self.seconds
    }

    /// The most resident memory of any run. Linux counts this process's towards it, which sets a floor of a few MB.
    pub(crate) fn peak_bytes(&self) -> u64 {
        self.peak_bytes
    }

    /// Fails unless the command succeeds.
    pub(crate) fn run(&mut self) -> Result<()> {
        if let Some(folder) = self.cold_cache.as_ref().filter(|folder| folder.exists()) {
            fs::remove_dir_all(folder)?;
        }
        let folders = self.kept_code.iter().flat_map(|cache| fs::read_dir(cache.join("goblet"))).flatten().flatten();
        let files = folders.flat_map(|folder| fs::read_dir(folder.path())).flatten().flatten().map(|file| file.path());
        files.filter(|file| file.extension().is_some_and(|it| it == "code")).try_for_each(fs::remove_file)?;
        let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let command = self.command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let start = Instant::now();
        let child = command.spawn().map_err(|error| format!("cannot start {command:?}: {error}"))?.id();
        let (status, peak_bytes) = wait(child)?;
        self.seconds.push(start.elapsed().as_secs_f64());
        self.peak_bytes = self.peak_bytes.max(peak_bytes);
        if !status.success() {
            stderr.rewind()?;
            return Err(format!("{command:?} ended with {status}\n{}", io::read_to_string(stderr)?).into());
        }
        stdout.rewind()?;
        self.output = Some(digest(stdout)?);
        Ok(())
    }
}

/// Runs the contenders in turn, so that a change in the machine's speed touches them alike.
pub(crate) fn race(rounds: u32, contenders: &mut [&mut Contender]) -> Result<()> {
    (0..rounds).try_for_each(|_| contenders.iter_mut().try_for_each(|contender| contender.run()))
}

/// A [`race`] in which each run must print what the first contender prints. One round goes ahead to warm the page cache.
pub(crate) fn checked_race(rounds: u32, contenders: &mut [&mut Contender]) -> Result<()> {
    for round in 0..=rounds {
        race(1, contenders)?;
        if let Some(odd) = contenders.iter().find(|contender| contender.output != contenders[0].output) {
            return Err(format!("{:?} printed something else than {:?}", odd.command, contenders[0].command).into());
        }
        if round == 0 {
            contenders.iter_mut().for_each(|contender| contender.seconds.clear());
        }
    }
    Ok(())
}

pub(crate) fn digest(file: File) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(file)?.finalize())
}

/// Returns how the child ended, and its peak resident memory in bytes.
fn wait(child: u32) -> io::Result<(ExitStatus, u64)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, for which zero is valid.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals, and nothing else waits for this child.
    if unsafe { libc::wait4(child.cast_signed(), &raw mut status, 0, &raw mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage.ru_maxrss.unsigned_abs() * 1024))
}
