//! Shares copying among threads. A busy thread gives half of its work to the pool whenever another is waiting.
//!
//! The threads last for one collection. Starting one costs about as much as waking one, and none is left idle.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::copier::{Copier, Work};
use crate::KB;
use crate::range::Entered;

/// The steps between two looks at whether another thread is waiting.
const BATCH: usize = 256;
/// How often a thread without work gives way before it sleeps. Work usually comes within a batch.
const PATIENCE: u32 = 200;
const STACK_SIZE: usize = 128 * KB;

#[derive(Default)]
struct Queue {
    work: Vec<Work>,
    busy: usize,
    sleeping: usize,
}

#[derive(Default)]
struct Pool {
    queue: Mutex<Queue>,
    changed: Condvar,
    wanted: AtomicBool,
}

/// Finishes the work of `leader` on up to `workers` threads, this one included.
pub(super) fn finish(leader: &mut Copier<'_>, workers: usize) {
    let pool = Pool::default();
    pool.queue().busy = 1;
    let (evacuation, base) = (leader.evacuation, crate::base());
    let help = || {
        let _entered = Entered::at(base);
        let mut copier = Copier::new(evacuation, Work::default());
        pool.serve(&mut copier);
        copier.retire()
    };
    thread::scope(|scope| {
        // A thread that cannot be started is only a loss of speed.
        let start = |_| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, help).ok();
        let helpers: Vec<_> = (1..workers).map_while(start).collect();
        pool.drain(leader);
        pool.serve(leader);
        for helper in helpers {
            leader.absorb(helper.join().expect("a collector thread panicked"));
        }
    });
}

impl Pool {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, copier: &mut Copier<'_>) {
        while let Some(work) = self.take() {
            copier.work = work;
            self.drain(copier);
        }
    }

    /// Does the work of a thread that counts as busy, after which it no longer does.
    fn drain(&self, copier: &mut Copier<'_>) {
        while !copier.run::<true>(BATCH) {
            if self.wanted.load(Relaxed) {
                self.offer(copier.work.split());
            }
        }
        let mut queue = self.queue();
        queue.busy -= 1;
        if queue.busy == 0 && queue.sleeping > 0 {
            self.changed.notify_all();
        }
    }

    fn offer(&self, work: Work) {
        if !work.is_empty() {
            let mut queue = self.queue();
            queue.work.push(work);
            self.wanted.store(false, Relaxed);
            if queue.sleeping > 0 {
                self.changed.notify_all();
            }
        }
    }

    /// Waits for work. There is none to come once no thread is busy.
    fn take(&self) -> Option<Work> {
        let mut patience = PATIENCE;
        let mut queue = self.queue();
        loop {
            if let Some(work) = queue.work.pop() {
                queue.busy += 1;
                return Some(work);
            }
            if queue.busy == 0 {
                return None;
            }
            self.wanted.store(true, Relaxed);
            if patience > 0 {
                patience -= 1;
                drop(queue);
                thread::yield_now();
                queue = self.queue();
            } else {
                queue.sleeping += 1;
                queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
                queue.sleeping -= 1;
            }
        }
    }
}
