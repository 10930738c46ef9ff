//! The references outside the heap, as the collector asks for them.

use std::cmp::Ordering;
use std::sync::Arc;

use heap::{ObjRef, Purpose, Roots, Tracer};

use super::unload::{Census, free_doomed};
use crate::isolate::thread::Thread;
use crate::meta::root_slots;
use crate::{Persistent, strings};

const THREADS_PER_PART: usize = 16;

pub(super) struct AllRoots<'a> {
    threads: &'a [Arc<Thread>],
    /// Whether the pause has a goal to keep, though it may unload classes.
    is_brief: bool,
    /// While a pause marks.
    census: Option<Census>,
}

impl<'a> AllRoots<'a> {
    pub(super) fn new(threads: &'a [Arc<Thread>], is_brief: bool) -> Self {
        Self { threads, is_brief, census: None }
    }
}

impl Roots for AllRoots<'_> {
    /// The threads, and then all else.
    fn parts(&self) -> usize {
        self.threads.len().div_ceil(THREADS_PER_PART) + 1
    }

    fn strong(&self, part: usize, purpose: Purpose, visit: &mut dyn FnMut(&mut u32)) {
        if let Some(threads) = self.threads.chunks(THREADS_PER_PART).nth(part) {
            return threads.iter().for_each(|thread| thread.visit_roots_again(visit));
        }
        Persistent::visit_all(false, visit);
        if purpose == Purpose::Evacuation {
            root_slots().visit_moving(visit);
        }
    }

    fn pinned(&self, visit: &mut dyn FnMut(ObjRef)) {
        self.threads.iter().for_each(|thread| thread.for_each_pin(&mut *visit));
        Persistent::for_each_pin(visit);
    }

    fn start_marking(&mut self, tracer: &mut dyn Tracer) {
        self.census = Some(Census::start(self.threads, tracer));
    }

    fn conditional(&mut self, tracer: &mut dyn Tracer) -> bool {
        self.census.as_mut().expect("a marking has started").mark(tracer)
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        strings::visit_moving(visit);
        Persistent::visit_all(true, visit);
    }

    fn unload(&mut self) {
        self.census.take().expect("a marking has ended").finish(self.is_brief);
    }

    /// The shards of the interned strings, the roots in metadata, and then the dead arenas.
    fn sweep(&mut self, table: usize, visit: &mut dyn FnMut(&mut u32)) -> bool {
        match table.cmp(&strings::SHARDS) {
            Ordering::Less => strings::sweep(table, visit),
            Ordering::Equal => root_slots().watch(),
            Ordering::Greater => return self.is_brief && free_doomed(),
        }
        true
    }

    fn relocate(&mut self, visit: &mut dyn FnMut(&mut u32)) {
        self.threads.iter().for_each(|thread| thread.visit_roots_again(visit));
        [false, true].into_iter().for_each(|is_weak| Persistent::visit_all(is_weak, visit));
        root_slots().visit_all(visit);
        strings::relocate(visit);
    }
}
