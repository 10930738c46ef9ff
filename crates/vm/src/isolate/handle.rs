//! References that Rust holds across safepoints.
#![expect(unsafe_code, reason = "a handle points at a slot that the collector updates")]

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard};

use heap::ObjRef;
use rustc_hash::FxHashMap;

use crate::{Class, Env, Link};

/// A non-null object, rooted for `'s`: until the native method or [`Env::scope`] that made the handle ends. It cannot
/// leave its thread. Two handles are equal if they name the same object.
///
/// A scope can use the handles of the scopes around it, and return what it has read:
///
/// ```
/// fn length(env: &mut goblet_vm::Env, array: goblet_vm::Handle) -> Option<usize> {
///     env.scope(|env| env.element(array, 0).map(|first| first.length()))
/// }
/// ```
///
/// It cannot return a handle of its own:
///
/// ```compile_fail
/// fn length(env: &mut goblet_vm::Env, array: goblet_vm::Handle) -> Option<usize> {
///     env.scope(|env| env.element(array, 0)).map(|first| first.length())
/// }
/// ```
///
/// Nor can a native keep an argument for a later call:
///
/// ```compile_fail,E0521
/// thread_local!(static LAST: std::cell::Cell<Option<goblet_vm::Handle<'static>>> = const { std::cell::Cell::new(None) });
///
/// fn remember(_: &mut goblet_vm::Env, object: goblet_vm::Handle) {
///     LAST.set(Some(object));
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Handle<'s>(NonNull<u32>, PhantomData<&'s ()>);

impl Handle<'_> {
    /// Where the object is now. The result goes stale at the next safepoint.
    #[inline]
    pub fn get(self) -> ObjRef {
        // SAFETY: slots stay allocated as long as their thread, and hold only non-null references.
        unsafe { ObjRef::from_bits(self.0.read()).unwrap_unchecked() }
    }

    /// The bits of a reference that may be null.
    #[inline]
    pub fn bits(object: Option<Handle>) -> u32 {
        object.map_or(0, |object| object.get().bits())
    }

    #[inline]
    pub fn class(self) -> Link<Class> {
        Class::of(self.get())
    }

    pub fn is_instance_of(self, class: Link<Class>) -> bool {
        self.class().is_subtype_of(class)
    }

    /// Points the handle, and its copies, at another object. This keeps a long walk from using up handles.
    pub fn replace(self, object: ObjRef) {
        // SAFETY: as in `get`.
        unsafe { self.0.write(object.bits()) }
    }
}

impl PartialEq for Handle<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.get().bits() == other.get().bits()
    }
}

const CHUNK: usize = 128;

/// A thread's handles. They are kept in chunks, so that they never move.
#[derive(Default)]
pub struct Handles {
    chunks: UnsafeCell<Vec<NonNull<[u32; CHUNK]>>>,
    count: Cell<usize>,
}

impl Handles {
    #[inline]
    fn slot(&self, index: usize) -> NonNull<u32> {
        // SAFETY: only the owner, or the collector while the owner is stopped, gets here, and never reentrantly.
        let chunks = unsafe { &mut *self.chunks.get() };
        if index / CHUNK == chunks.len() {
            chunks.push(NonNull::from(Box::leak(Box::new([0; CHUNK]))));
        }
        // SAFETY: the remainder is inside the chunk.
        unsafe { chunks[index / CHUNK].cast::<u32>().add(index % CHUNK) }
    }

    #[inline]
    pub(crate) fn push<'s>(&self, object: ObjRef) -> Handle<'s> {
        let handle = Handle(self.slot(self.count.get()), PhantomData);
        self.count.set(self.count.get() + 1);
        handle.replace(object);
        handle
    }

    #[inline]
    pub fn mark(&self) -> usize {
        self.count.get()
    }

    /// Frees the handles made since `mark`.
    ///
    /// # Safety
    /// None of them is used again.
    #[inline]
    pub unsafe fn release(&self, mark: usize) {
        self.count.set(mark);
    }

    /// The mark just before `handle` was made. New handles are found soonest.
    pub fn mark_of(&self, handle: Handle) -> Option<usize> {
        (0..self.count.get().div_ceil(CHUNK)).rev().find_map(|chunk| {
            let index = handle.0.addr().get().wrapping_sub(self.slot(chunk * CHUNK).addr().get()) / size_of::<u32>();
            (index < CHUNK).then(|| chunk * CHUNK + index)
        })
    }

    pub(crate) fn visit(&self, visit: &mut dyn FnMut(&mut u32)) {
        for index in 0..self.count.get() {
            // SAFETY: the owner is stopped.
            visit(unsafe { self.slot(index).as_mut() });
        }
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        for chunk in self.chunks.get_mut().drain(..) {
            // SAFETY: `slot` leaked this box.
            drop(unsafe { Box::from_raw(chunk.as_ptr()) });
        }
    }
}

/// A root that any thread in the isolate may use, until it is dropped. It does not survive into an image.
#[derive(Debug)]
pub struct Persistent {
    index: usize,
    weak: bool,
}

#[derive(Default)]
struct Slots {
    objects: Vec<u32>,
    free: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct PersistentRoots {
    /// The strong ones, then the weak ones.
    slots: [Mutex<Slots>; 2],
    /// How often each object is pinned.
    pins: Mutex<FxHashMap<ObjRef, usize>>,
}

fn slots(weak: bool) -> MutexGuard<'static, Slots> {
    crate::isolate().persistent_roots.slots[usize::from(weak)].lock().unwrap()
}

impl Persistent {
    pub fn new(object: Handle) -> Self {
        Self::make(object, false)
    }

    /// A root that empties once nothing else reaches the object.
    pub fn weak(object: Handle) -> Self {
        Self::make(object, true)
    }

    fn make(object: Handle, weak: bool) -> Self {
        let mut slots = slots(weak);
        let index = slots.free.pop().unwrap_or_else(|| {
            slots.objects.push(0);
            slots.objects.len() - 1
        });
        slots.objects[index] = object.get().bits();
        Self { index, weak }
    }

    /// Only a weak root can be empty.
    pub fn get<'s>(&self, env: &Env<'s>) -> Option<Handle<'s>> {
        let bits = slots(self.weak).objects[self.index];
        if self.weak { heap::load_weak_root(bits).map(|object| env.handle(object)) } else { env.nullable(bits) }
    }

    pub(crate) fn is(&self, object: Handle) -> bool {
        slots(self.weak).objects[self.index] == object.get().bits()
    }

    pub(crate) fn visit_all(weak: bool, visit: &mut dyn FnMut(&mut u32)) {
        if !weak {
            Self::for_each_pin(|object| visit(&mut object.bits()));
        }
        slots(weak).objects.iter_mut().for_each(visit);
    }

    /// Like [`Thread::pin`](crate::thread::Thread::pin), but any thread can undo it.
    pub fn pin(object: Handle) {
        *crate::isolate().persistent_roots.pins.lock().unwrap().entry(object.get()).or_default() += 1;
    }

    pub fn unpin(object: Handle) {
        let mut pins = crate::isolate().persistent_roots.pins.lock().unwrap();
        if let Some(count @ 2..) = pins.remove(&object.get()) {
            pins.insert(object.get(), count - 1);
        }
    }

    pub(crate) fn for_each_pin(visit: impl FnMut(ObjRef)) {
        crate::isolate().persistent_roots.pins.lock().unwrap().keys().copied().for_each(visit);
    }
}

impl Drop for Persistent {
    fn drop(&mut self) {
        let mut slots = slots(self.weak);
        slots.objects[self.index] = 0;
        slots.free.push(self.index);
    }
}
