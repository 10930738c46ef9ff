//! The [`Isolate`]: one VM with all its state. A process can have several, which share no object and no metadata.
//!
//! This layer also has what all code in an isolate works with: its threads, and the [`Env`], handles and pending
//! exception of each. These types refer to one another, but none reads a field of an object or runs Java.
#![expect(unsafe_code, reason = "the range's header points to the isolate")]

mod component;
mod config;
mod env;
mod handle;
mod link_table;
pub mod listener;
mod natives;
pub mod observer;
mod pending;
mod pieces;
pub(crate) mod thread;
mod value;

use std::io;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock};
use std::thread::JoinHandle;

use heap::{AddressRange, Collector, Heap, range};

pub use self::component::Component;
use self::component::Components;
pub use self::config::{Config, Extensions, Library, NewClass, Pager, Tiering, Transformer};
pub use self::env::Env;
use self::handle::PersistentRoots;
pub use self::handle::{Handle, Persistent};
pub(crate) use self::link_table::forget_in_all_tables;
pub use self::link_table::{HoldsLinks, LinkKey, LinkTable, LockedLinks};
pub(crate) use self::natives::ClassNatives;
pub use self::natives::{Native, Natives};
pub use self::pending::{Result, Throw};
pub use self::pieces::Direction;
use self::thread::Threads;
pub use self::value::Value;
use crate::meta::MetadataSpace;

/// A VM: its address range, heap, metadata and threads, and the [`Component`]s of the layers above.
///
/// A thread works for one isolate at a time, which it has *entered*. Links and references are offsets in that isolate's
/// range. Attaching a thread enters the isolate, and any other thread calls [`Isolate::enter`] or comes from
/// [`Isolate::spawn`]. An isolate lives until [`tear_down`](crate::tear_down), which waits for all of them to leave.
/// So a `&'static` into it, like a link, is good for as long as the thread stays in it.
pub struct Isolate {
    pub config: Config,
    pub heap: Heap,
    /// Whether it started from an image.
    pub resumed: bool,
    /// Whether each class that is not read from the JDK keeps its file, for a debugger.
    pub(crate) keeps_class_files: AtomicBool,
    /// The time that the JIT has taken.
    pub compilation_nanos: AtomicU64,
    pub listeners: listener::Listeners,
    pub(crate) pager: Option<Box<dyn Pager>>,
    pub(crate) threads: Threads,
    pub(crate) persistent_roots: PersistentRoots,
    components: Components,
    /// How many [`Entered`] guards there are, counting those of threads that are about to start.
    entries: AtomicUsize,
    /// The OS threads that a guest has started, so that none outlasts it.
    spawned: Mutex<Vec<JoinHandle<()>>>,
    /// The exception that unwinds its threads, once it is being torn down. Its slot goes with `persistent_roots`.
    termination: OnceLock<ManuallyDrop<Persistent>>,
    pub(crate) metadata: MetadataSpace,
    /// Dropping the other fields may still touch it.
    range: ManuallyDrop<AddressRange>,
}

/// The isolate that the calling thread has entered.
#[inline]
pub fn isolate() -> &'static Isolate {
    Isolate::current().expect("this thread has entered no isolate")
}

impl Isolate {
    /// Makes an isolate without classes or threads. If an image is mapped into the range, `image_end` is where its
    /// metadata ends.
    pub(crate) fn new(
        range: AddressRange,
        config: Config,
        image_end: Option<u32>,
        pager: Option<Box<dyn Pager>>,
    ) -> &'static Self {
        let metadata_start = image_end.unwrap_or(abi::range::METADATA_START);
        let metadata = MetadataSpace::new(&range, metadata_start, config.building);
        let isolate: &Self = Box::leak(Box::new(Self {
            heap: Heap::new(&range, config.heap, config.log.clone()),
            resumed: image_end.is_some(),
            pager,
            keeps_class_files: false.into(),
            compilation_nanos: AtomicU64::new(0),
            listeners: listener::Listeners::default(),
            threads: Threads::default(),
            persistent_roots: PersistentRoots::default(),
            components: Components::new(),
            entries: AtomicUsize::new(0),
            spawned: Mutex::default(),
            termination: OnceLock::new(),
            config,
            metadata,
            range: ManuallyDrop::new(range),
        }));
        let _entered = isolate.range.enter();
        range::header().isolate.store(std::ptr::from_ref(isolate).cast_mut().cast(), Relaxed);
        isolate
    }

    /// The isolate that the calling thread has entered, if any. A signal handler may call this.
    #[inline]
    pub fn current() -> Option<&'static Self> {
        // SAFETY: `new` stored the pointer, and the isolate is not freed while a thread is in it.
        (range::base() != 0).then(|| unsafe { range::header().isolate.load(Relaxed).cast::<Self>().as_ref() })?
    }

    /// The address of its range.
    pub fn base(&self) -> usize {
        self.range.base()
    }

    /// Lets the calling thread read the isolate's metadata, until the result is dropped. It does not attach the thread,
    /// so safepoints do not wait for it.
    pub fn enter(&self) -> Entered<'_> {
        self.reserve_entry().enter()
    }

    fn reserve_entry(&self) -> Entry<'_> {
        self.entries.fetch_add(1, Relaxed);
        Entry(self)
    }

    /// Starts a thread that is in the isolate for all its life. It must end soon after the isolate
    /// [is terminating](Self::is_terminating).
    pub fn spawn(&'static self, builder: std::thread::Builder, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let entry = self.reserve_entry();
        let run = move || {
            let _entered = entry.enter();
            if self.config.is_guest {
                leave_signals_to_host();
            }
            body();
        };
        let thread = builder.spawn(run)?;
        if self.config.is_guest {
            let mut spawned = self.spawned.lock().unwrap();
            if spawned.len().is_multiple_of(64) {
                spawned.retain(|thread| !thread.is_finished());
            }
            spawned.push(thread);
        }
        Ok(())
    }

    /// The isolate's `T`, which is made on first use.
    #[inline]
    pub fn state<T: Component + Default>(&self) -> &T {
        self.components.find().unwrap_or_else(|_| self.add_default())
    }

    #[cold]
    #[inline(never)]
    fn add_default<T: Component + Default>(&self) -> &T {
        self.components.add(T::default())
    }

    /// The isolate's `T`, if something has made it.
    #[inline]
    pub fn existing_state<T: Component>(&self) -> Option<&T> {
        self.components.find().ok()
    }

    /// Gives the isolate a component that has no default. One that it already has stays.
    pub fn add_state<T: Component>(&self, component: T) -> &T {
        self.components.add(component)
    }

    pub(crate) fn components(&self) -> impl Iterator<Item = &dyn Component> {
        self.components.iter()
    }

    /// Whether [`tear_down`](crate::tear_down) has begun.
    #[inline]
    pub fn is_terminating(&self) -> bool {
        self.termination.get().is_some()
    }

    pub(crate) fn begin_termination(&self, exception: Handle) {
        self.termination.get_or_init(|| ManuallyDrop::new(Persistent::new(exception)));
    }

    /// Whether a thread is in the isolate, or is about to be.
    pub(crate) fn is_entered(&self) -> bool {
        self.entries.load(Acquire) != 0
    }

    /// Drops all state and unmaps the range.
    ///
    /// # Safety
    /// No thread is in the isolate, and nothing of it is used again.
    pub(crate) unsafe fn free(this: *const Self) {
        // SAFETY: by the contract. `new` leaked the box, and nothing else drops the range.
        unsafe {
            (*this).spawned.lock().unwrap().drain(..).for_each(|thread| _ = thread.join());
            let range = std::ptr::read(&*(*this).range);
            let _entered = range.enter();
            (*this).components.clear();
            range::header().isolate.store(std::ptr::null_mut(), Relaxed);
            drop(Box::from_raw(this.cast_mut()));
        }
    }
}

/// Blocks the signals that are sent to a process, so that its host's threads get them. It unblocks the highest
/// real-time signals, of which the class library takes one to wake a thread.
fn leave_signals_to_host() {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};
    let own = [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP];
    // SAFETY: an all-zero set is valid, and the last call only reads it.
    unsafe {
        let mut blocked = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        own.into_iter().chain(waking_signals()).for_each(|signal| _ = libc::sigdelset(&mut blocked, signal));
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, std::ptr::null_mut());
    }
}

/// The signals that may serve to end another thread's system call. The first is the one that `java` takes, and each
/// further library in a process takes the next that is free.
pub fn waking_signals() -> impl Iterator<Item = i32> {
    [2].into_iter().chain(4..12).map(|below| libc::SIGRTMAX() - below)
}

/// Keeps an isolate from being freed.
struct Entry<'a>(&'a Isolate);

impl<'a> Entry<'a> {
    fn enter(self) -> Entered<'a> {
        Entered { _range: Some(self.0.range.enter()), _entry: self }
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        self.0.entries.fetch_sub(1, Release);
    }
}

/// A thread's stay in an isolate. Stays nest: dropping one returns to the isolate before it.
#[must_use]
pub struct Entered<'a> {
    /// Absent while an attached thread [rests](Env::rest).
    _range: Option<range::Entered<'a>>,
    _entry: Entry<'a>,
}
