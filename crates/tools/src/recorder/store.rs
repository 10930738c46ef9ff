//! Keeps events until they are in a file.
//!
//! All threads append to one *stage*, under one lock. A full stage becomes a segment. For a recording on disk, that
//! joins a queue of jobs, which the next thread that may block carries out, in order and outside that lock. In memory,
//! the newest segments stay, and each has all the constants that it names.
//!
//! Known constants are forgotten at the end of an *epoch*: with each chunk, and with each segment in memory. Java
//! writes an event in steps, and writes it again if the epoch has changed meanwhile.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use heap::Collector;
use vm::bindings::jfr_string_pool;
use vm::{Env, isolate};

use super::chunk::{Chunk, Metadata, Moment, Progress, Segment};
use super::constants::Constants;
use super::log;

/// The time of events: the nanoseconds since the VM started.
pub(super) fn ticks() -> i64 {
    isolate().heap.age().as_nanos() as i64
}

pub(super) fn now() -> Moment {
    let since_1970 = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    Moment { ticks: ticks(), nanos: since_1970.as_nanos() as i64 }
}

/// The size at which the stage of a recording on disk is written out.
const DISK_SEGMENT: usize = 512 << 10;
/// A recording in memory drops one part in so many at a time.
const MEMORY_SEGMENTS: usize = 4;

enum Job {
    Open(PathBuf, Moment),
    Write(Segment),
    Publish(Arc<Metadata>, Moment, Progress),
}

#[derive(Default)]
enum Destination {
    #[default]
    Nowhere,
    Memory(VecDeque<Segment>),
    /// With the bytes that the chunk has got.
    Disk(usize),
}

#[derive(Default)]
pub(super) struct Stage {
    pub(super) events: Vec<u8>,
    pub(super) constants: Constants,
    destination: Destination,
    jobs: VecDeque<Job>,
    metadata: Arc<Metadata>,
    /// The file for the recording that is about to begin.
    first_path: Option<PathBuf>,
    /// In nanoseconds since 1970.
    pub(super) chunk_start: i64,
    pub(super) is_final: bool,
    pub(super) max_chunk_size: usize,
    pub(super) memory_size: usize,
}

impl Stage {
    pub(super) fn is_open(&self) -> bool {
        !matches!(self.destination, Destination::Nowhere)
    }

    pub(super) fn set_metadata(&mut self, bytes: Vec<u8>) {
        self.metadata = Arc::new(Metadata { version: self.metadata.version + 1, bytes });
    }

    pub(super) fn should_rotate(&self) -> bool {
        matches!(self.destination, Destination::Disk(size) if size > self.max_chunk_size)
    }

    fn size(&self) -> usize {
        self.events.len() + self.constants.pending_bytes()
    }

    fn end_segment(&mut self) {
        let segment = Segment { events: std::mem::take(&mut self.events), pools: self.constants.take_pools() };
        match &mut self.destination {
            Destination::Nowhere => {}
            Destination::Memory(segments) => segments.push_back(segment),
            Destination::Disk(size) => {
                *size += segment.size();
                self.jobs.push_back(Job::Write(segment));
            }
        }
    }
}

/// What the jobs work on.
#[derive(Default)]
struct Output {
    chunk: Option<Chunk>,
    path: PathBuf,
    /// A segment that is lost may have had constants, so the chunk gets no more of them.
    has_failed: bool,
}

#[derive(Default)]
pub(super) struct Store {
    stage: Mutex<Stage>,
    /// These change only under the stage's lock.
    epoch: AtomicU64,
    is_recording: AtomicBool,
    has_jobs: AtomicBool,
    /// It is taken before the stage's lock, and only in native state.
    output: Mutex<Output>,
    /// The id of `jdk.types.ChunkHeader`.
    header_type: u64,
}

impl Store {
    pub(super) fn new(header_type: u64) -> Self {
        Self { header_type, ..Self::default() }
    }

    /// No thread reaches a safepoint while it has this.
    pub(super) fn stage(&self) -> MutexGuard<'_, Stage> {
        self.stage.lock().unwrap()
    }

    pub(super) fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    pub(super) fn is_recording(&self) -> bool {
        self.is_recording.load(Relaxed)
    }

    /// Follows each whole event. It never blocks, so a thread that can should go on with [`Self::catch_up`].
    pub(super) fn event_added(&self, env: &Env, stage: &mut Stage) {
        let (size, memory_size) = (stage.size(), stage.memory_size);
        match &mut stage.destination {
            Destination::Disk(_) if size >= DISK_SEGMENT => {
                stage.end_segment();
                self.has_jobs.store(true, Relaxed);
            }
            Destination::Memory(segments) if size >= memory_size / MEMORY_SEGMENTS => {
                // The stage will be one more.
                segments.drain(..(segments.len() + 2).saturating_sub(MEMORY_SEGMENTS));
                self.end_epoch(env, stage);
            }
            _ => {}
        }
    }

    fn end_epoch(&self, env: &Env, stage: &mut Stage) {
        stage.end_segment();
        stage.constants.forget();
        // The library keeps the keys of strings itself, and adds a string again when this has changed.
        if jfr_string_pool::CLASS.loaded().is_some() {
            jfr_string_pool::GENERATION.set(env, jfr_string_pool::GENERATION.get(env).wrapping_add(1));
        }
        self.epoch.fetch_add(1, std::sync::atomic::Ordering::Release);
    }

    /// `JVM.setOutput`: ends the chunk, if one is open. What memory holds goes into the new one.
    pub(super) fn set_output(&self, env: &mut Env, path: Option<PathBuf>) {
        self.change(env, |env, stage| {
            stage.first_path.clone_from(&path);
            self.redirect(env, stage, stage.is_open(), path);
        });
    }

    pub(super) fn begin(&self, env: &mut Env) {
        self.change(env, |env, stage| {
            let path = stage.first_path.take();
            self.redirect(env, stage, true, path);
        });
    }

    pub(super) fn end(&self, env: &mut Env) {
        self.change(env, |env, stage| self.redirect(env, stage, false, None));
    }

    pub(super) fn flush(&self, env: &mut Env) {
        self.change(env, |_, stage| {
            if let Destination::Disk(_) = stage.destination {
                stage.end_segment();
                stage.jobs.push_back(Job::Publish(stage.metadata.clone(), now(), Progress::Open));
            }
        });
    }

    fn redirect(&self, env: &Env, stage: &mut Stage, is_recording: bool, path: Option<PathBuf>) {
        // Streams find the next chunk by its start, so chunks follow one another even if the clock is set back.
        let now = now();
        let now = Moment { nanos: now.nanos.max(stage.chunk_start + 1), ..now };
        stage.chunk_start = now.nanos;
        self.end_epoch(env, stage);
        let in_memory = match std::mem::take(&mut stage.destination) {
            Destination::Nowhere => VecDeque::new(),
            Destination::Memory(segments) => segments,
            Destination::Disk(_) => {
                let progress = if std::mem::take(&mut stage.is_final) { Progress::Final } else { Progress::Finished };
                stage.jobs.push_back(Job::Publish(stage.metadata.clone(), now, progress));
                VecDeque::new()
            }
        };
        stage.destination = match path {
            _ if !is_recording => Destination::Nowhere,
            None => Destination::Memory(in_memory),
            Some(path) => {
                let size = in_memory.iter().map(Segment::size).sum();
                stage.jobs.push_back(Job::Open(path, now));
                stage.jobs.extend(in_memory.into_iter().map(Job::Write));
                Destination::Disk(size)
            }
        };
        self.is_recording.store(is_recording, Relaxed);
    }

    /// Returns once the files show the change.
    fn change(&self, env: &mut Env, change: impl FnOnce(&Env, &mut Stage)) {
        change(env, &mut self.stage());
        env.blocking(|| self.do_jobs());
    }

    /// Writes the segments that wait, and returns whether there were any. So a slow disk slows the threads that make
    /// events, and memory does not grow.
    pub(super) fn catch_up(&self, env: &mut Env) -> bool {
        let has_jobs = self.has_jobs.load(Relaxed);
        if has_jobs {
            env.blocking(|| self.do_jobs());
        }
        has_jobs
    }

    fn do_jobs(&self) {
        let mut output = self.output.lock().unwrap();
        let jobs = {
            let mut stage = self.stage();
            self.has_jobs.store(false, Relaxed);
            std::mem::take(&mut stage.jobs)
        };
        for job in jobs {
            if let Err(error) = self.do_job(&mut output, job)
                && !std::mem::replace(&mut output.has_failed, true)
            {
                log::error(&format!("Cannot write to {}, so events are lost: {error}", output.path.display()));
            }
        }
    }

    fn do_job(&self, output: &mut Output, job: Job) -> io::Result<()> {
        match (job, &mut output.chunk) {
            (Job::Open(path, start), _) => {
                *output = Output { path, ..Output::default() };
                output.chunk = Some(Chunk::create(&output.path, self.header_type, start)?);
                Ok(())
            }
            (Job::Write(segment), Some(chunk)) if !output.has_failed => chunk.write(&segment, ticks()),
            (Job::Publish(metadata, now, progress), Some(chunk)) => {
                let published = chunk.publish(&metadata, now, progress);
                output.chunk.take_if(|_| progress != Progress::Open);
                published
            }
            _ => Ok(()),
        }
    }
}
