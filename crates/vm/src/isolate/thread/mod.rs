//! VM threads: one for each OS thread that runs Java.
#![expect(unsafe_code, reason = "generated code and other threads reach into a thread")]

mod event;
mod lock_stack;
pub(crate) mod membership;
mod safepoint;
mod termination;
mod waits;

use std::any::Any;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

use abi::{LocalKind, ThreadLocal};
pub use event::Event;
use heap::ObjRef;
pub use safepoint::{Counts, all_threads, counts, hold_in_native, reset_peak, stop_the_world, stops};
pub(crate) use safepoint::{IN_NATIVE, Stopper, ThreadList, Threads, threads};
pub use waits::Waits;

use super::handle::Handles;
use crate::meta::Root;
use crate::observer::Observer;
use crate::{Entered, Isolate, Link, Loader, Symbol};

/// What a thread holds in its frames, handles and locks. One that sleeps through many collections is walked once.
#[derive(Default)]
pub(crate) struct KnownRoots {
    /// Without those that never move.
    pub(crate) objects: Vec<u32>,
    /// What keeps the frames' classes and code loaded, once a marking has asked.
    pub(crate) owners: Option<Vec<Link<Root>>>,
}

/// The thread register points here, at the fast thread-locals.
#[repr(C)]
pub struct Thread {
    locals: UnsafeCell<[u64; ThreadLocal::TOTAL_SIZE as usize / 8]>,
    this: Weak<Thread>,
    pub isolate: &'static Isolate,
    /// The event of its present [`Env::wait_for`](crate::Env::wait_for), or null.
    awaited: AtomicPtr<Event>,
    /// The permit of `LockSupport`.
    pub(crate) permit: Event,
    /// Ends a sleep or a wait for a monitor.
    pub(crate) wakeup: Event,
    /// The object whose monitor the thread waits for or on. It is a root.
    pub(crate) blocked_on: AtomicU32,
    /// Its place in that monitor's queue, or zero. It changes under the queue's lock.
    pub(crate) ticket: AtomicU32,
    /// The `pthread_t`, once the thread runs.
    pub os_thread: AtomicU64,
    /// The kernel's number for it, from then on.
    pub os_id: AtomicU32,
    /// What Flight Recorder keeps for it.
    pub recorded: OnceLock<Box<dyn Any + Send + Sync>>,
    pub daemon: bool,
    /// Whether `Thread.start` has made it, and neither the VM nor C.
    pub is_started_by_java: bool,
    /// Whether it has a `java.lang.Thread` that is alive. Programs see and count no other, such as the compiler's.
    is_live: AtomicBool,
    /// Its waits to enter a monitor, and for anything else.
    pub blocked: Waits,
    pub waited: Waits,
    /// What it has allocated, and what is left in its buffer.
    pub(crate) claimed_bytes: AtomicU64,
    /// Whether it waits for a collection to make room.
    pub(crate) needs_room: AtomicBool,
    /// The objects that must not move, since C has their addresses. They are roots.
    pins: Mutex<Vec<ObjRef>>,
    pub(crate) known_roots: Mutex<KnownRoots>,

    // Only the thread itself uses the rest, and the collector while the thread is stopped.
    /// Keeps the OS thread in the isolate while it is attached.
    pub(crate) entered: Cell<Option<Entered<'static>>>,
    /// What the OS thread was in another isolate, before it became this one.
    outer: Cell<Option<&'static Thread>>,
    handles: Handles,
    lock_stack: UnsafeCell<Vec<u64>>,
    /// When it last stopped spinning for a monitor, and how long it had backed off.
    pub(crate) last_spin: Cell<Option<(Instant, Duration)>>,
    hash_state: Cell<u32>,
    pub(crate) exception_nesting: Cell<u32>,
    pub(crate) out_of_memory: Cell<bool>,
    /// The classes whose supertypes it is loading, to detect circularity.
    pub(crate) defining: RefCell<Vec<(Symbol, Link<Loader>)>>,
    pub(crate) observer: RefCell<Option<Rc<dyn Observer>>>,
}

// SAFETY: other threads use only the atomics, unless the owner is stopped at a safepoint.
unsafe impl Sync for Thread {}
// SAFETY: as above. A thread is made by its parent and then handed over.
unsafe impl Send for Thread {}

impl Thread {
    pub(crate) fn new(daemon: bool, is_started_by_java: bool) -> Arc<Self> {
        let isolate = crate::isolate();
        let number = isolate.threads.made.fetch_add(1, Ordering::Relaxed).wrapping_add(1);
        // Objects in an image have drawn their hashes from the sequences of the build.
        let salt = if isolate.resumed { 0x5bd1_e995 } else { 0 };
        let thread = Arc::new_cyclic(|this| Self {
            locals: UnsafeCell::new([0; _]),
            this: this.clone(),
            isolate,
            awaited: AtomicPtr::default(),
            entered: Cell::new(None),
            outer: Cell::new(None),
            permit: Event::default(),
            wakeup: Event::default(),
            blocked_on: AtomicU32::new(0),
            ticket: AtomicU32::new(0),
            os_thread: AtomicU64::new(0),
            os_id: AtomicU32::new(0),
            recorded: OnceLock::new(),
            daemon,
            is_started_by_java,
            is_live: AtomicBool::new(false),
            blocked: Waits::default(),
            waited: Waits::default(),
            claimed_bytes: AtomicU64::new(0),
            needs_room: AtomicBool::new(false),
            pins: Mutex::default(),
            known_roots: Mutex::default(),
            handles: Handles::default(),
            lock_stack: UnsafeCell::default(),
            last_spin: Cell::new(None),
            hash_state: Cell::new((number.wrapping_mul(0x9e37_79b9) ^ salt) | 1),
            exception_nesting: Cell::new(0),
            out_of_memory: Cell::new(false),
            defining: RefCell::default(),
            observer: RefCell::default(),
        });
        thread
            .int(ThreadLocal::DispatchTable)
            .store(isolate.threads.dispatch_table.load(Ordering::Relaxed), Ordering::Relaxed);
        thread.word(ThreadLocal::ShownFrom).store(u64::MAX, Ordering::Relaxed);
        thread.set_locks(&[]);
        thread
    }

    pub fn shared(&self) -> Arc<Thread> {
        self.this.upgrade().expect("the thread is alive")
    }

    #[inline]
    fn local(&self, local: ThreadLocal) -> *mut u8 {
        self.locals.get().cast::<u8>().wrapping_add(local.offset() as usize)
    }

    /// A thread-local of 32 bits.
    #[inline]
    pub fn int(&self, local: ThreadLocal) -> &AtomicU32 {
        assert!(matches!(local.kind(), LocalKind::Int | LocalKind::Reference));
        // SAFETY: the layout gives the local four aligned bytes.
        unsafe { AtomicU32::from_ptr(self.local(local).cast()) }
    }

    #[inline]
    pub fn word(&self, local: ThreadLocal) -> &AtomicU64 {
        assert!(local.kind() == LocalKind::Word);
        // SAFETY: the layout gives the local eight aligned bytes.
        unsafe { AtomicU64::from_ptr(self.local(local).cast()) }
    }

    #[inline]
    pub fn reference(&self, local: ThreadLocal) -> u32 {
        self.int(local).load(Ordering::Relaxed)
    }

    #[inline]
    pub fn set_reference(&self, local: ThreadLocal, bits: u32) {
        self.int(local).store(bits, Ordering::Relaxed);
    }

    #[inline]
    fn arguments(&self) -> &[AtomicU64; abi::MAX_ARGUMENTS] {
        // SAFETY: the layout gives the local that many aligned words.
        unsafe { &*self.local(ThreadLocal::Arguments).cast() }
    }

    /// An argument of the call that just entered the runtime.
    #[inline]
    pub fn argument(&self, index: usize) -> u64 {
        self.arguments()[index].load(Ordering::Relaxed)
    }

    #[inline]
    pub fn set_argument(&self, index: usize, bits: u64) {
        self.arguments()[index].store(bits, Ordering::Relaxed);
    }

    #[inline]
    pub fn handles(&self) -> &Handles {
        &self.handles
    }

    /// The object whose monitor the thread waits for or on.
    pub fn blocked_on<'s>(&self, env: &crate::Env<'s>) -> Option<crate::Handle<'s>> {
        env.nullable(self.blocked_on.load(Ordering::Relaxed))
    }

    /// Its platform `java.lang.Thread`, from that one's start to its end.
    pub fn live_object<'s>(&self, env: &crate::Env<'s>) -> Option<crate::Handle<'s>> {
        self.is_live.load(Ordering::Acquire).then(|| env.nullable(self.reference(ThreadLocal::CarrierThread)))?
    }

    /// The next identity hash, by xorshift.
    pub(crate) fn next_hash(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        (state >> abi::object::HASH_SHIFT).max(1)
    }

    /// Keeps an object at its address until [`unpin`](Self::unpin), or until the thread ends. Pins nest.
    pub fn pin(&self, object: crate::Handle) {
        self.pins.lock().unwrap().push(object.get());
    }

    /// Returns whether this thread had pinned the object.
    pub fn unpin(&self, object: crate::Handle) -> bool {
        let mut pins = self.pins.lock().unwrap();
        pins.iter().rposition(|&pinned| pinned == object.get()).map(|index| pins.remove(index)).is_some()
    }

    pub(crate) fn for_each_pin(&self, visit: impl FnMut(ObjRef)) {
        self.pins.lock().unwrap().iter().copied().for_each(visit);
    }

    /// Visits the references that other threads may set too. It is stopped.
    pub(crate) fn visit_locals(&self, visit: &mut dyn FnMut(&mut u32)) {
        let locals = ThreadLocal::references().map(|local| self.int(local));
        // SAFETY: nothing else runs.
        locals.chain([&self.blocked_on]).for_each(|slot| visit(unsafe { &mut *slot.as_ptr() }));
    }

    /// Visits the others that it holds outside its frames. It is stopped.
    pub(crate) fn visit_own_roots(&self, visit: &mut dyn FnMut(&mut u32)) {
        self.handles.visit(visit);
        self.visit_locks(visit);
        self.for_each_pin(|object| visit(&mut object.bits()));
    }
}
