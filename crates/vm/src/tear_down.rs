//! Ends an isolate while the process goes on: stops its threads, drops its state and unmaps its range.
//!
//! Threads are stopped as V8 terminates a script. Each poll and each wait throws an exception that no Java handler
//! catches, so Java frames are discarded without running `finally`, and Rust frames unwind as for any other exception.
//! Monitors are not released, so a thread that waits for one gives up too.
//!
//! It cannot stop a thread that is in foreign code. That thread unwinds when the call returns, and one that C has
//! attached must be detached. Ending system calls, and giving back what Java code has got from the process, is up to
//! the class library's components.
//!
//! `System.exit` and `Runtime.halt` still end the whole process.
#![expect(unsafe_code, reason = "frees the isolate")]

use std::time::{Duration, Instant};

use crate::{Env, Isolate, thread};

/// A thread can miss a wake-up that comes just before its wait, so they are repeated, ever more seldom.
const WAKE_INTERVALS: [Duration; 2] = [Duration::from_micros(10), Duration::from_millis(1)];

/// An isolate whose threads have been told to end. Dropping this leaves its memory in place.
#[must_use]
pub struct Terminating(&'static Isolate);

/// Detaches the calling thread, which has no Java frames, and tells all others to end. It runs no shutdown hook.
pub fn tear_down(mut env: Env) -> Terminating {
    let isolate = env.isolate();
    if !isolate.is_terminating() {
        let error = env.bare_error("java/lang/InternalError", Some("the VM is being torn down"));
        isolate.begin_termination(error.unwrap_or_else(|throw| env.catch(throw)));
    }
    thread::detach(env);
    Terminating(isolate)
}

impl Terminating {
    /// Waits until no thread is in the isolate, and frees it. If some are still there after `patience`, it returns
    /// itself for another try.
    ///
    /// # Safety
    /// Nothing of the isolate is used afterwards: no link, no reference into its state, and no pointer that C was
    /// given. No thread enters it from outside meanwhile, and only one `Terminating` of it is finished.
    pub unsafe fn finish(self, patience: Duration) -> Result<(), Self> {
        let (isolate, start) = (self.0, Instant::now());
        while isolate.is_entered() {
            if start.elapsed() > patience {
                return Err(self);
            }
            {
                let _entered = isolate.enter();
                isolate.threads.wake_all();
                isolate.components().for_each(|component| component.wake());
            }
            std::thread::sleep(start.elapsed().clamp(WAKE_INTERVALS[0], WAKE_INTERVALS[1]));
        }
        // SAFETY: by the contract, and since no thread is left.
        unsafe { Isolate::free(isolate) };
        Ok(())
    }
}
