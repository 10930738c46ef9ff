//! The threads that help a collection. Each starts when it is first needed, and sleeps between tasks.
#![expect(unsafe_code, reason = "lends a task to threads that outlive it")]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crate::KB;
use crate::range::Entered;

const STACK_SIZE: usize = 512 * KB;

#[derive(Default)]
struct Notice {
    task: Option<&'static (dyn Fn() + Sync)>,
    /// How many more threads may join the task, and how many are in it.
    vacancies: usize,
    running: usize,
    is_dismissed: bool,
}

#[derive(Default)]
struct Board {
    notice: Mutex<Notice>,
    posted: Condvar,
    finished: Condvar,
}

#[derive(Default)]
pub(crate) struct Gang {
    board: Arc<Board>,
    helpers: Vec<JoinHandle<()>>,
}

/// A thread that unwinds out of a task would leave the others with a freed one, or waiting for ever.
struct NoUnwinding;

impl Drop for NoUnwinding {
    fn drop(&mut self) {
        if thread::panicking() {
            std::process::abort();
        }
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Board {
    fn serve(&self) {
        let _guard = NoUnwinding;
        let mut notice = lock(&self.notice);
        while !notice.is_dismissed {
            let Some(task) = notice.task.filter(|_| notice.vacancies > 0) else {
                notice = self.posted.wait(notice).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            (notice.vacancies, notice.running) = (notice.vacancies - 1, notice.running + 1);
            // Each thread wakes two more, so that none wakes them all.
            (0..notice.vacancies.min(2)).for_each(|_| self.posted.notify_one());
            drop(notice);
            task();
            notice = lock(&self.notice);
            notice.running -= 1;
            if notice.running == 0 {
                self.finished.notify_one();
            }
        }
    }
}

impl Gang {
    /// Runs `lead` here, and `help` on up to `threads - 1` others. It does not wait for one that has yet to wake, so
    /// `lead` must be able to do all the work.
    pub(crate) fn run(&mut self, threads: usize, help: &(dyn Fn() + Sync), lead: impl FnOnce()) {
        if threads <= 1 {
            return lead();
        }
        let _guard = NoUnwinding;
        // SAFETY: the task is withdrawn, and every thread has left it, before this returns.
        let task = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(help) };
        *lock(&self.board.notice) = Notice { task: Some(task), vacancies: threads - 1, ..Notice::default() };
        self.board.posted.notify_one();
        self.hire(threads - 1);
        lead();
        let mut notice = lock(&self.board.notice);
        notice.task = None;
        drop(self.board.finished.wait_while(notice, |notice| notice.running > 0));
    }

    /// A thread that cannot be started is only a loss of speed.
    fn hire(&mut self, count: usize) {
        let start = |_| {
            let (board, base) = (self.board.clone(), crate::base());
            let serve = move || {
                let _entered = Entered::at(base);
                board.serve();
            };
            thread::Builder::new().name("GC Thread".to_owned()).stack_size(STACK_SIZE).spawn(serve).ok()
        };
        let new: Vec<_> = (self.helpers.len()..count).map_while(start).collect();
        self.helpers.extend(new);
    }

    /// The result of `task` for each item, in their order.
    pub(crate) fn map<I: Sync, R: Send>(
        &mut self,
        threads: usize,
        items: &[I],
        task: impl Fn(&I) -> R + Sync,
    ) -> Vec<R> {
        let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::with_capacity(items.len())));
        let work = || {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            let own: Vec<_> = indices.map_while(|index| Some((index, task(items.get(index)?)))).collect();
            lock(&results).extend(own);
        };
        self.run(threads.min(items.len()), &work, work);
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_unstable_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

impl Drop for Gang {
    fn drop(&mut self) {
        lock(&self.board.notice).is_dismissed = true;
        self.board.posted.notify_all();
        self.helpers.drain(..).for_each(|helper| _ = helper.join());
    }
}
