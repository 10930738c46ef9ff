//! Lets Rust code watch what a thread's interpreted code does, and stop it. A thread without an observer pays nothing
//! in the interpreter, since watching is a matter of which dispatch table it uses.

use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use abi::ThreadLocal::DispatchTable;
use heap::ObjRef;

use crate::{Class, Env, Field, Link, Loader, Method, Result};

/// The bytes of a dispatch table. The observed one follows the plain one.
pub(crate) const TABLE_SIZE: u32 = 256 * 4;
/// The bytes of the filter that follows a debugger's table.
pub(crate) const FILTER_SIZE: usize = 1 << 14;

/// What is about to happen. The references go stale at the next safepoint.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// There is no object for a static field, whose class has passed [`Observer::initialize`].
    Get(Option<ObjRef>, Link<Field>),
    Put(Option<ObjRef>, Link<Field>),
    /// The index is not checked yet.
    Load(ObjRef, i32),
    Store(ObjRef),
    /// Arrays with this many elements in all.
    Allocate(u64),
    /// The method has no bytecode to run. Its arguments are in the thread, and must stay there.
    Native,
    /// A call, a throw, a jump that may go backward, or an access through null.
    Step,
}

/// Where an action happens.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub method: Link<Method>,
    /// The address of the frame. Callers have greater ones.
    pub frame: usize,
}

/// Work that the VM does on behalf of the running code, and keeps.
#[derive(Clone, Copy, Debug)]
pub enum Service {
    /// Asking a loader for a class.
    Load(Link<Loader>),
    /// Making the mirror and the static fields of a class.
    Define,
    /// Resolving a class's constant or call site to an object.
    Link(Link<Class>, u16),
}

/// An exception that a method here throws takes the place of what was about to happen.
pub trait Observer {
    fn before(&self, env: &mut Env, place: Place, action: Action) -> Result<()>;

    /// Takes the place of [`Env::initialize`] for a class that is not initialized.
    fn initialize(&self, env: &mut Env, class: Link<Class>) -> Result<()>;

    /// Runs `work`, or throws.
    fn serve(&self, env: &mut Env, service: Service, work: &mut dyn FnMut(&mut Env) -> Result<()>) -> Result<()>;

    /// Whether exceptions pass the handlers in a frame.
    fn skips_handlers(&self, frame: usize) -> bool;
}

impl Env<'_> {
    #[inline]
    pub fn observer(&self) -> Option<Rc<dyn Observer>> {
        self.thread().observer.borrow().clone()
    }

    /// Runs `body` with `observer` in the place of the thread's current one. The observer sees instructions only inside
    /// [`Env::showing_instructions`].
    pub fn observed_by<T>(&mut self, observer: Option<Rc<dyn Observer>>, body: impl FnOnce(&mut Env) -> T) -> T {
        let outer = self.thread().observer.replace(observer);
        let result = self.showing_instructions(false, body);
        self.thread().observer.replace(outer);
        result
    }

    /// Runs `body` with the observed dispatch table, or the plain one. Compiled code is never shown.
    pub fn showing_instructions<T>(&mut self, shown: bool, body: impl FnOnce(&mut Env) -> T) -> T {
        let table = self.thread().int(DispatchTable);
        let outer = table
            .swap(self.isolate().threads.dispatch_table.load(Relaxed) + if shown { TABLE_SIZE } else { 0 }, Relaxed);
        let result = body(self);
        table.store(outer, Relaxed);
        result
    }

    /// Runs `work`, with the observer's permission if there is one.
    #[inline]
    pub(crate) fn serve<T>(&mut self, service: Service, mut work: impl FnMut(&mut Env) -> Result<T>) -> Result<T> {
        let Some(observer) = self.observer() else { return work(self) };
        let mut result = None;
        observer.serve(self, service, &mut |env| work(env).map(|value| result = Some(value)))?;
        Ok(result.expect("the observer ran the work"))
    }
}
