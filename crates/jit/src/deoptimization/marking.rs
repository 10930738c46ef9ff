//! Marks running frames for lazy deoptimization, while the world is stopped.
//!
//! A frame can stand at four kinds of safepoint:
//!
//! - One with a snapshot. The frame is marked.
//! - A call that is making an exception which the frame does not catch. The frame will run no further.
//! - An allocation, which the compiler may have moved away from any state. The thread runs on to its next poll, where
//!   it marks its own frames, or into a call that blocks. The marking waits for that, so nothing counts as changed
//!   while old code can still run.
//! - One that has no snapshot to save space, in code without dependencies. The frame is *stale*, and may still run the
//!   old bytecode of a redefined method. From then on each poll looks for stale frames that have come to a snapshot.
//!
//! Nothing lists the frozen frames of virtual threads. Instead each marking ends an epoch, and a continuation that was
//! frozen in an earlier one catches up when it is thawed.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock};

use compiler::record::Resumption;
use vm::frame::{Frame, FrameKind};
use vm::meta::CompiledMethod;
use vm::thread::{Thread, stop_the_world};
use vm::{Component, Env, Link, isolate};

use super::{ByLink, Deoptimizable, StoppedFrame, registry};

impl Deoptimizable {
    /// Has one of this thread's frames, or of a stopped thread's, deoptimized when its call returns.
    pub fn mark(&self, stopped: StoppedFrame) {
        if !stopped.frame.is_marked() {
            self.mark_with_note(stopped, 0);
        }
    }

    #[expect(unsafe_code, reason = "changes a return address")]
    pub(super) fn mark_with_note(&self, stopped: StoppedFrame, note: u32) {
        // Without an entry, the only snapshots are those of frames that are being deoptimized already.
        if let Some(entry) = self.snapshots().entry {
            // SAFETY: the frame runs this code, which the back end has made for it.
            unsafe { stopped.frame.mark(entry, note) };
        }
    }

    /// False once the code is freed, and so its link may be another's.
    fn is_installed(self: &Arc<Self>) -> bool {
        Self::find(self.compiled).is_some_and(|current| Arc::ptr_eq(&current, self))
    }
}

/// Keeps new calls out of this code, and has the frames that run it deoptimized.
pub fn invalidate(env: &mut Env, code: &[Link<CompiledMethod>]) {
    let found = code.iter().filter_map(|&it| Deoptimizable::find_or_adopt(it));
    let chosen: ByLink = found.filter(|code| code.is_valid.load(Relaxed)).map(|code| (code.compiled, code)).collect();
    mark(env, chosen.clone(), Extent::AllFrames, &|_| true, |env, code| {
        code.owner.redirect_entries(env, code.compiled)
    });
    chosen.values().for_each(|code| code.is_valid.store(false, Relaxed));
}

/// Has the frames deoptimized that run the chosen code now, on the chosen threads and on those that are frozen. The
/// code must have been compiled for that, and stays valid.
pub fn deoptimize_frames(env: &mut Env, is_chosen: impl Fn(&Deoptimizable) -> bool, on: Threads) {
    mark(env, choose(is_chosen), Extent::AllFrames, on, |_, _| {});
}

pub(super) fn arena_closed(env: &mut Env) {
    mark(env, choose(|code| code.needs_arenas_open), Extent::OutsideCalls, &|_| true, |_, _| {});
}

/// It is asked while the world is stopped.
type Threads<'a> = &'a dyn Fn(&Thread) -> bool;

pub(super) fn choose(is_chosen: impl Fn(&Deoptimizable) -> bool) -> ByLink {
    let registry = registry().read().unwrap();
    registry.values().filter(|code| is_chosen(code)).map(|code| (code.compiled, code.clone())).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    AllFrames,
    /// A call of Java makes code forget what it has loaded, and so does entering a monitor. No frame is frozen
    /// elsewhere.
    OutsideCalls,
}

struct Marking {
    code: ByLink,
    extent: Extent,
    /// The threads that were in an allocation of that code, and have not been seen elsewhere since.
    awaited: Mutex<Vec<Arc<Thread>>>,
}

impl Marking {
    fn code_of(&self, frame: Frame) -> Option<&Deoptimizable> {
        let FrameKind::Compiled(code, _) = frame.kind else { return None };
        self.code.get(&code).filter(|code| code.is_installed()).map(|code| &**code)
    }

    /// Returns false if the newest frame is yet to be marked.
    fn mark_stack(&self, thread: &Thread) -> bool {
        let mut is_complete = true;
        for (index, frame) in thread.frames().enumerate() {
            match self.code_of(frame).map(|code| (code, code.at(frame))) {
                Some((code, Some(stopped))) if self.extent == Extent::AllFrames || !is_in_call(stopped) => {
                    code.mark(stopped);
                }
                Some((code, None)) if !code.can_be_invalidated => markings().has_stale.store(true, Relaxed),
                Some((_, None)) if index == 0 => is_complete = !thread.is_allocating(),
                _ => {}
            }
        }
        is_complete
    }

    /// The world is stopped. Returns whether any thread is still awaited.
    fn mark_awaited(&self) -> bool {
        let mut awaited = self.awaited.lock().unwrap();
        awaited.retain(|thread| !self.mark_stack(thread));
        !awaited.is_empty()
    }
}

fn is_in_call(stopped: StoppedFrame) -> bool {
    stopped.resumption() != Resumption::Execute
}

/// `first` sees each of the chosen codes when the world is first stopped.
fn mark(env: &mut Env, code: ByLink, extent: Extent, on: Threads, first: impl Fn(&Env, &Deoptimizable)) {
    if code.is_empty() {
        return;
    }
    let marking = Arc::new(Marking { code, extent, awaited: Mutex::default() });
    let mut is_waiting = stop_the_world(env, |env, threads| {
        marking.code.values().filter(|code| code.is_installed()).for_each(|code| first(env, code));
        *marking.awaited.lock().unwrap() = threads.iter().filter(|thread| on(thread)).cloned().collect();
        markings().begin(&marking);
        markings().advance(&marking)
    });
    while is_waiting {
        env.blocking(std::thread::yield_now);
        is_waiting = stop_the_world(env, |_, _| markings().advance(&marking));
    }
}

/// These change only while the world is stopped.
#[derive(Default)]
pub(super) struct Markings {
    /// How many markings of all frames have ended.
    epoch: AtomicU32,
    /// Those that await a thread.
    unfinished: RwLock<Vec<Arc<Marking>>>,
    /// Whether there are any, so that switching virtual threads takes no lock.
    has_unfinished: AtomicBool,
    /// Whether a frame was ever found stale. A thaw sets it too.
    has_stale: AtomicBool,
}

pub(crate) fn has_stale_frames() -> bool {
    markings().has_stale.load(Relaxed)
}

impl Component for Markings {}

pub(super) fn markings() -> &'static Markings {
    isolate().state()
}

impl Markings {
    fn begin(&self, marking: &Arc<Marking>) {
        self.unfinished.write().unwrap().push(marking.clone());
        self.has_unfinished.store(true, Relaxed);
    }

    /// Returns whether the marking still awaits a thread.
    fn advance(&self, marking: &Arc<Marking>) -> bool {
        if marking.mark_awaited() {
            return true;
        }
        let mut unfinished = self.unfinished.write().unwrap();
        unfinished.retain(|other| !Arc::ptr_eq(other, marking));
        self.has_unfinished.store(!unfinished.is_empty(), Relaxed);
        if marking.extent == Extent::AllFrames {
            let epoch = self.epoch.fetch_add(1, Relaxed) + 1;
            marking.code.values().for_each(|code| code.marked_at.store(epoch, Relaxed));
        }
        false
    }

    pub(super) fn epoch(&self) -> u32 {
        self.epoch.load(Relaxed)
    }

    pub(super) fn has_marked_since(&self, frozen_at: u32) -> bool {
        self.epoch() != frozen_at || self.has_unfinished.load(Relaxed)
    }

    pub(super) fn catch_up(&self, frame: Frame, frozen_at: u32) {
        let Some(code) = Deoptimizable::of(frame) else { return };
        let is_being_marked = || self.unfinished.read().unwrap().iter().any(|it| it.code_of(frame).is_some());
        if code.marked_at.load(Relaxed) > frozen_at || is_being_marked() {
            match code.at(frame) {
                Some(stopped) => code.mark(stopped),
                None => self.has_stale.store(true, Relaxed),
            }
        }
    }

    /// Stopping the world has left each thread a request to poll, so an awaited one gets here.
    pub(super) fn polled(&self, thread: &Thread) {
        for marking in self.unfinished.read().unwrap().iter() {
            let mut awaited = marking.awaited.lock().unwrap();
            awaited.retain(|other| !(std::ptr::eq(&**other, thread) && marking.mark_stack(thread)));
        }
        for frame in thread.frames().take_while(|_| self.has_stale.load(Relaxed)) {
            if let Some(code) = Deoptimizable::of(frame).filter(|code| !code.is_valid.load(Relaxed)) {
                code.at(frame).inspect(|&stopped| code.mark(stopped));
            }
        }
    }
}
