//! The threads that wait for a monitor, or in one. Each operation takes constant time, however many wait.
//!
//! A thread is in at most one line. It keeps a *ticket*, the number of its place there, or zero.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard};

use hashbrown::hash_table::{Entry, HashTable};

use crate::bindings::virtual_thread;
use crate::isolate::thread::Thread;
use crate::{Component, Env, Handle, Persistent};

const SHARDS: usize = 64;
/// A shard in which nobody waits keeps room for so many.
const SPARE_PLACES: usize = 64;

pub(crate) enum Sleeper {
    /// Its `blocked_on` names the object.
    Platform(Arc<Thread>),
    Unmounted {
        thread: Persistent,
        object: Persistent,
    },
}

impl Sleeper {
    fn is_for(&self, object: Handle) -> bool {
        match self {
            Self::Platform(thread) => thread.blocked_on.load(Relaxed) == object.get().bits(),
            Self::Unmounted { object: wanted, .. } => wanted.is(object),
        }
    }

    fn set_ticket(&self, env: &Env, ticket: u32) {
        match self {
            Self::Platform(thread) => thread.ticket.store(ticket, Release),
            Self::Unmounted { thread, .. } => {
                virtual_thread::TICKET.set(thread.get(env).expect("a strong root"), ticket.cast_signed());
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Line {
    /// For the lock.
    Entering,
    /// In `Object.wait`, and not notified.
    Waiting,
}

/// A node of a doubly linked list, whose links are tickets.
struct Place {
    sleeper: Sleeper,
    line: Line,
    links: [u32; 2],
}

const BEFORE: usize = 0;
const AFTER: usize = 1;

impl Place {
    /// Platform threads go before virtual ones. Else a carrier could wait behind a virtual thread that needs a carrier.
    fn list(&self) -> usize {
        2 * self.line as usize + usize::from(matches!(self.sleeper, Sleeper::Unmounted { .. }))
    }
}

/// An object that has waiters. Any of them tells which object it is.
struct Monitor {
    hash: u32,
    /// The first and the last ticket of each list.
    ends: [[u32; 2]; 4],
}

impl Monitor {
    fn first(&self, lists: std::ops::Range<usize>) -> Option<u32> {
        self.ends[lists].iter().map(|ends| ends[BEFORE]).find(|&ticket| ticket != 0)
    }
}

#[derive(Default)]
struct Places {
    all: Vec<Option<Place>>,
    free: Vec<u32>,
}

impl Places {
    fn at(&mut self, ticket: u32) -> &mut Place {
        self.all[ticket as usize - 1].as_mut().expect("the ticket is in use")
    }
}

#[derive(Default)]
struct Shard {
    monitors: HashTable<Monitor>,
    places: Places,
}

struct Queues([Mutex<Shard>; SHARDS]);

impl Default for Queues {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Mutex::default()))
    }
}

impl Component for Queues {}

fn spread(hash: u32) -> u64 {
    u64::from(hash / SHARDS as u32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The waiters of one object, locked. No thread reaches a safepoint while it holds this.
pub(crate) struct Queue<'a> {
    shard: MutexGuard<'static, Shard>,
    object: Handle<'a>,
    hash: u32,
}

pub(crate) fn queue<'a>(env: &Env, object: Handle<'a>) -> Queue<'a> {
    let hash = env.identity_hash(object).cast_unsigned();
    Queue { shard: env.isolate().state::<Queues>().0[hash as usize % SHARDS].lock().unwrap(), object, hash }
}

impl Thread {
    pub(crate) fn is_queued(&self) -> bool {
        self.ticket.load(Acquire) != 0
    }
}

impl Queue<'_> {
    fn entry(&mut self) -> (Entry<'_, Monitor>, &mut Places) {
        let (Shard { monitors, places }, object, hash) = (&mut *self.shard, self.object, self.hash);
        let is_own = |monitor: &Monitor| {
            monitor.hash == hash && monitor.first(0..4).is_some_and(|ticket| places.at(ticket).sleeper.is_for(object))
        };
        (monitors.entry(spread(hash), is_own, |monitor| spread(monitor.hash)), places)
    }

    /// The ticket of the thread that is next in `line`.
    pub(crate) fn first(&mut self, line: Line) -> Option<u32> {
        match self.entry().0 {
            Entry::Occupied(monitor) => monitor.get().first(2 * line as usize..2 * line as usize + 2),
            Entry::Vacant(_) => None,
        }
    }

    pub(crate) fn join(&mut self, env: &Env, sleeper: Sleeper, line: Line) {
        let hash = self.hash;
        let (entry, places) = self.entry();
        let monitor = entry.or_insert(Monitor { hash, ends: Default::default() }).into_mut();
        let ticket = places.free.pop().unwrap_or_else(|| {
            places.all.push(None);
            places.all.len() as u32
        });
        sleeper.set_ticket(env, ticket);
        let mut place = Place { sleeper, line, links: [0; 2] };
        let ends = &mut monitor.ends[place.list()];
        place.links[BEFORE] = std::mem::replace(&mut ends[AFTER], ticket);
        match place.links[BEFORE] {
            0 => ends[BEFORE] = ticket,
            last => places.at(last).links[AFTER] = ticket,
        }
        places.all[ticket as usize - 1] = Some(place);
    }

    /// Takes a thread out of its line, and returns that. A platform thread may go on at once.
    pub(crate) fn leave(&mut self, env: &Env, ticket: u32) -> (Sleeper, Line) {
        let Place { sleeper, line, .. } = self.unlink(ticket);
        sleeper.set_ticket(env, 0);
        (sleeper, line)
    }

    /// Moves the first thread that is in `Object.wait` to the line for the lock, after showing it to `visit`. Returns
    /// whether there was one.
    pub(crate) fn notify(&mut self, env: &mut Env, visit: impl FnOnce(&mut Env, &Sleeper)) -> bool {
        let Some(ticket) = self.first(Line::Waiting) else { return false };
        let sleeper = self.unlink(ticket).sleeper;
        visit(env, &sleeper);
        self.join(env, sleeper, Line::Entering);
        true
    }

    fn unlink(&mut self, ticket: u32) -> Place {
        let (Entry::Occupied(mut monitor), places) = self.entry() else {
            unreachable!("a ticket belongs to a monitor")
        };
        let place = places.all[ticket as usize - 1].take().expect("the ticket is in use");
        places.free.push(ticket);
        for (side, other) in [(BEFORE, AFTER), (AFTER, BEFORE)] {
            match place.links[side] {
                0 => monitor.get_mut().ends[place.list()][side] = place.links[other],
                neighbour => places.at(neighbour).links[other] = place.links[other],
            }
        }
        if monitor.get().first(0..4).is_none() {
            monitor.remove();
            if places.all.len() > SPARE_PLACES && places.free.len() == places.all.len() {
                *self.shard = Shard::default();
            }
        }
        place
    }
}
