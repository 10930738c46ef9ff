//! Shows a build's stages on stderr: a bar on a terminal, and a line for each stage that has ended.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use builder::{Progress, Stage, Summary};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

pub(crate) struct Display {
    quiet: bool,
    started: Instant,
    bar: ProgressBar,
    current: Mutex<Option<(Stage, Instant)>>,
    ended: Mutex<Vec<(String, Duration)>>,
    has_warned: AtomicBool,
}

fn title(stage: Stage) -> String {
    format!("[{}/{}] {stage:<9}", stage as usize + 1, Stage::ALL.len())
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

impl Display {
    pub(crate) fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let style =
            ProgressStyle::with_template("{prefix} {bar:30} {human_pos}/{human_len}").expect("a valid template");
        Self {
            quiet,
            started: Instant::now(),
            bar: bar.with_style(style),
            current: Mutex::new(None),
            ended: Mutex::default(),
            has_warned: AtomicBool::new(false),
        }
    }

    fn enter(&self, next: Option<Stage>) {
        let ended = std::mem::replace(&mut *self.current.lock().unwrap(), next.map(|stage| (stage, Instant::now())));
        let Some((stage, started)) = ended else { return };
        self.ended.lock().unwrap().push((stage.to_string(), started.elapsed()));
        if !self.quiet {
            self.bar.suspend(|| eprintln!("{} {:5.2} s", title(stage), started.elapsed().as_secs_f64()));
        }
    }

    /// The stages that have ended, with their times.
    pub(crate) fn stages(&self) -> Vec<(String, Duration)> {
        self.ended.lock().unwrap().clone()
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn has_warned(&self) -> bool {
        self.has_warned.load(Relaxed)
    }

    pub(crate) fn abandon(&self) {
        self.bar.finish_and_clear();
    }

    pub(crate) fn finish(&self, output: &Path, summary: &Summary) {
        self.enter(None);
        self.abandon();
        if self.quiet {
            return;
        }
        let count = |count: usize| HumanCount(count as u64);
        let size = |bytes: usize| megabytes(bytes as u64);
        let reused = (summary.reused_methods > 0).then(|| format!(" ({} reused)", count(summary.reused_methods)));
        eprintln!(
            "Built {} in {:.2} s: {}, {} classes, {} methods compiled{}",
            output.display(),
            self.elapsed().as_secs_f64(),
            megabytes(summary.file_size),
            count(summary.classes),
            count(summary.compiled_methods),
            reused.unwrap_or_default(),
        );
        eprintln!(
            "  code {}, metadata {}, heap {}, jars and {} JDK modules {}",
            size(summary.code_size),
            size(summary.metadata_size),
            size(summary.heap_size),
            summary.modules.len(),
            size(summary.archive_size),
        );
    }
}

impl Progress for Display {
    fn stage(&self, stage: Stage) {
        self.enter(Some(stage));
        self.bar.set_prefix(title(stage));
        self.advance(0, 1);
    }

    fn advance(&self, done: usize, total: usize) {
        self.bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
    }

    fn warn(&self, message: &str) {
        self.has_warned.store(true, Relaxed);
        self.bar.suspend(|| eprintln!("warning: {message}"));
    }

    fn note(&self, message: &str) {
        if !self.quiet {
            self.bar.suspend(|| eprintln!("note: {message}"));
        }
    }
}
