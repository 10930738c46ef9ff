//! The objects that the VM keeps for good.

use crate::{Env, Handle, world};

/// Objects that the VM keeps for good. They are part of an image.
#[derive(Clone, Copy, Debug)]
pub enum Global {
    /// Thrown when there is no room to make another.
    OutOfMemoryError,
    /// The head of the references that wait for the Reference Handler.
    PendingReferences,
    SystemThreadGroup,
    MainThreadGroup,
    MainThread,
    /// A `long[]` that holds the next thread identifier.
    ThreadIdentifiers,
    /// A list of the threads that were started during a build: `Object[] { thread, rest }`.
    DeferredThreads,
}

impl Global {
    pub(crate) const COUNT: usize = Self::DeferredThreads as usize + 1;

    fn all<'s>(env: &Env<'s>) -> Handle<'s> {
        env.handle(world().globals.get().expect("the VM has started"))
    }

    pub fn get<'s>(self, env: &Env<'s>) -> Option<Handle<'s>> {
        env.element(Self::all(env), self as usize)
    }

    pub fn set(self, env: &Env, object: Option<Handle>) {
        env.set_element(Self::all(env), self as usize, object);
    }
}
