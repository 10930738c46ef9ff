//! The right to act as the current Java thread.

use std::marker::PhantomData;

use heap::ObjRef;

use crate::Handle;
use crate::isolate::thread::Thread;

/// There is one `Env` in use per thread. A borrow of it proves that no safepoint can pass, so slices of Java arrays
/// borrow it, and everything that can allocate, block or call Java takes it mutably.
///
/// `'s` is the innermost scope of handles: a native call or [`Env::scope`]. The `Env` that attaching a thread returns
/// has `'static`, and its handles last until the thread detaches.
pub struct Env<'s> {
    thread: &'static Thread,
    /// The pointer keeps it on its thread.
    scope: PhantomData<(&'s (), *const ())>,
}

impl<'s> Env<'s> {
    /// `thread` is the current thread, and any other `Env` for it is mutably borrowed further up the stack.
    #[inline]
    pub(crate) fn new(thread: &'static Thread) -> Self {
        Self { thread, scope: PhantomData }
    }

    /// Another `Env` for the same thread.
    ///
    /// # Safety
    /// Nothing that borrows from this one, such as a slice of an array, may be used after the other has been.
    #[expect(unsafe_code, reason = "sets aside the proof that a borrow gives")]
    pub unsafe fn alias(&self) -> Self {
        Self::new(self.thread)
    }

    #[inline]
    pub fn thread(&self) -> &'static Thread {
        self.thread
    }

    #[inline]
    pub fn isolate(&self) -> &'static crate::Isolate {
        self.thread.isolate
    }

    /// Roots `object` until the current native method or [`Env::scope`] ends.
    #[inline]
    pub fn handle(&self, object: ObjRef) -> Handle<'s> {
        self.thread.handles().push(object)
    }

    /// Like [`Env::handle`], for the bits of a reference that may be null.
    #[inline]
    pub fn nullable(&self, bits: u32) -> Option<Handle<'s>> {
        ObjRef::from_bits(bits).map(|object| self.handle(object))
    }

    /// Frees the handles that `body` makes. Its `Env` has a lifetime of its own, so none of them can escape.
    #[inline]
    #[expect(unsafe_code, reason = "frees handles")]
    pub fn scope<T>(&mut self, body: impl FnOnce(&mut Env) -> T) -> T {
        let mark = self.thread.handles().mark();
        let result = body(self);
        // SAFETY: `body` works for any lifetime, so its result holds none of its handles. It alone could make new ones.
        unsafe { self.thread.handles().release(mark) };
        result
    }

    /// Runs `body`, which may block, while collections go on. It must not touch the heap or a handle.
    #[inline]
    pub fn blocking<T>(&mut self, body: impl FnOnce() -> T) -> T {
        self.thread.enter_native();
        let result = body();
        self.thread.leave_native();
        result
    }

    /// What `Thread.currentThread` returns. It is null only early in the boot.
    pub fn current_thread(&self) -> Option<Handle<'s>> {
        self.nullable(self.thread.reference(abi::ThreadLocal::CurrentThread))
    }

    /// The platform thread, which differs from the current thread while a virtual thread is mounted.
    pub fn carrier_thread(&self) -> Option<Handle<'s>> {
        self.nullable(self.thread.reference(abi::ThreadLocal::CarrierThread))
    }

    /// Sets a thread-local of reference kind.
    pub fn set_local(&self, local: abi::ThreadLocal, object: Option<Handle>) {
        self.thread.set_reference(local, Handle::bits(object));
    }
}
