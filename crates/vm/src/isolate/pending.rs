//! The thread's pending exception, and the `Result` that says there is one.

use abi::ThreadLocal::PendingException;

use crate::{Env, Handle};

/// Says that the thread has a pending exception.
#[derive(Debug)]
pub struct Throw;

pub type Result<T> = std::result::Result<T, Throw>;

impl<'s> Env<'s> {
    #[inline]
    pub fn has_exception(&self) -> bool {
        self.thread().reference(PendingException) != 0
    }

    pub fn throw_object(&self, exception: Handle) -> Throw {
        self.set_local(PendingException, Some(exception));
        Throw
    }

    /// Clears the pending exception and returns it.
    pub fn catch(&self, _: Throw) -> Handle<'s> {
        let exception = self.nullable(self.thread().reference(PendingException));
        self.set_local(PendingException, None);
        exception.expect("an exception is pending")
    }
}
