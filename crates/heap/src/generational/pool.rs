//! Shares work that makes more work among threads. A busy thread gives half of its own away whenever another waits.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::gang::{Gang, lock};

/// The steps done alone. They take a few times as long as waking a thread.
const SERIAL_STEPS: usize = 4 * 1024;
/// The steps between two looks at whether another thread is waiting, or the work must stop.
const BATCH: usize = 256;
/// How long a thread without work spins before it sleeps. Work usually comes within a batch. Giving way instead would
/// lose the processor for a whole time slice on a busy machine.
const PATIENCE: Duration = Duration::from_micros(100);
/// A stack gives away no more than this, so that splitting takes no longer than a few batches.
const MAX_SHARE: usize = 4 * 1024;

pub(crate) trait Work: Default + Send {
    fn is_empty(&self) -> bool;

    /// Gives away about half.
    fn split(&mut self) -> Self;
}

pub(crate) trait Worker: Send {
    type Work: Work;

    fn work(&mut self) -> &mut Self::Work;

    /// Does about `steps` steps, each like following one reference. `SHARED` says that other threads work too.
    fn run<const SHARED: bool>(&mut self, steps: usize);
}

/// Half of a stack. The oldest entries are nearest the roots, so most hangs from them.
pub(crate) fn split_stack<T>(stack: &mut Vec<T>) -> Vec<T> {
    match stack.len() {
        length if length > 2 * MAX_SHARE => stack.split_off(length - MAX_SHARE),
        length => stack.drain(..length / 2).collect(),
    }
}

/// The upper half of a range, in multiples of `unit`.
pub(crate) fn split_range(range: &mut Range<usize>, unit: usize) -> Range<usize> {
    let middle = range.start + (range.len() / 2).next_multiple_of(unit).min(range.len());
    middle..std::mem::replace(&mut range.end, middle)
}

/// Half of a stack of ranges, or of its only one.
pub(crate) fn split_ranges(ranges: &mut Vec<Range<usize>>, unit: usize) -> Vec<Range<usize>> {
    match &mut ranges[..] {
        [only] if only.len() > unit => vec![split_range(only, unit)],
        _ => split_stack(ranges),
    }
}

/// Takes up to `bytes` from the start of the newest range.
#[inline]
pub(crate) fn pop_piece(ranges: &mut Vec<Range<usize>>, bytes: usize) -> Option<Range<usize>> {
    let range = ranges.pop()?;
    let end = range.end.min(range.start + bytes);
    ranges.extend((end < range.end).then_some(end..range.end));
    Some(range.start..end)
}

/// Who does a piece of work, and until when.
pub(crate) struct Team<'a> {
    pub(crate) gang: &'a mut Gang,
    pub(crate) threads: usize,
    /// Once true, it stays so.
    pub(crate) must_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Team<'_> {
    /// Does the work of `leader` and the `backlog`, and leaves there what remains if it must stop. Returns the workers
    /// that `helper` has made.
    ///
    /// It starts on one thread, with no atomic instruction. Only once that has done enough to pay for more threads do
    /// they join, so no prediction can go wrong.
    pub(crate) fn share<W: Worker>(
        &mut self,
        leader: &mut W,
        backlog: &mut Vec<W::Work>,
        helper: impl Fn() -> W + Sync,
    ) -> Vec<W> {
        let mut steps = 0;
        while self.threads <= 1 || steps < SERIAL_STEPS {
            if leader.work().is_empty() {
                let Some(work) = backlog.pop() else { return Vec::new() };
                *leader.work() = work;
            }
            leader.run::<false>(BATCH);
            steps += BATCH;
            if (self.must_stop)() {
                backlog.extend(Some(std::mem::take(leader.work())).filter(|work| !work.is_empty()));
                return Vec::new();
            }
        }
        let pool = Pool {
            queue: Mutex::new(Queue { work: std::mem::take(backlog), busy: 1, ..Queue::default() }),
            changed: Condvar::new(),
            is_wanted: AtomicBool::new(false),
            must_stop: self.must_stop,
        };
        let helpers = Mutex::new(Vec::new());
        let help = || {
            let mut worker = helper();
            pool.serve(&mut worker);
            lock(&helpers).push(worker);
        };
        self.gang.run(self.threads, &help, || {
            pool.drain(leader);
            pool.serve(leader);
        });
        *backlog = std::mem::take(&mut lock(&pool.queue).work);
        helpers.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Queue<W> {
    work: Vec<W>,
    busy: usize,
    waiting: usize,
    sleeping: usize,
    has_stopped: bool,
}

struct Pool<'a, W> {
    queue: Mutex<Queue<W>>,
    changed: Condvar,
    /// Whether more threads wait than the queue has work for.
    is_wanted: AtomicBool,
    must_stop: &'a (dyn Fn() -> bool + Sync),
}

impl<W: Work> Pool<'_, W> {
    fn serve(&self, worker: &mut impl Worker<Work = W>) {
        while let Some(work) = self.take() {
            *worker.work() = work;
            self.drain(worker);
        }
    }

    /// Does the work of a thread that counts as busy, after which it no longer does.
    fn drain(&self, worker: &mut impl Worker<Work = W>) {
        while !worker.work().is_empty() && !(self.must_stop)() {
            if self.is_wanted.load(Relaxed) {
                self.offer(worker.work().split());
            }
            worker.run::<true>(BATCH);
        }
        let mut queue = lock(&self.queue);
        queue.busy -= 1;
        if !worker.work().is_empty() {
            queue.work.push(std::mem::take(worker.work()));
            queue.has_stopped = true;
        }
        if queue.busy == 0 || queue.has_stopped {
            self.is_wanted.store(false, Relaxed);
            if queue.sleeping > 0 {
                self.changed.notify_all();
            }
        }
    }

    fn offer(&self, work: W) {
        if !work.is_empty() {
            let mut queue = lock(&self.queue);
            queue.work.push(work);
            self.is_wanted.store(false, Relaxed);
            if queue.sleeping > 0 {
                self.changed.notify_one();
            }
        }
    }

    /// Waits for work. There is none to come once no thread is busy.
    fn take(&self) -> Option<W> {
        let deadline = Instant::now() + PATIENCE;
        let mut queue = lock(&self.queue);
        queue.waiting += 1;
        while !queue.has_stopped && queue.work.is_empty() && queue.busy > 0 {
            self.is_wanted.store(true, Relaxed);
            if Instant::now() < deadline {
                drop(queue);
                while self.is_wanted.load(Relaxed) && Instant::now() < deadline {
                    std::hint::spin_loop();
                }
                queue = lock(&self.queue);
            } else {
                queue.sleeping += 1;
                queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
                queue.sleeping -= 1;
            }
        }
        queue.waiting -= 1;
        let work = if queue.has_stopped { None } else { queue.work.pop() };
        queue.busy += usize::from(work.is_some());
        self.is_wanted.store(work.is_some() && queue.waiting > queue.work.len(), Relaxed);
        work
    }
}
