//! Java's threads: attaching, starting and ending them, and their ways to wait.

mod alarm;
mod lifecycle;
mod wait;

pub use alarm::poll_after;
pub(crate) use lifecycle::attach_main;
pub use lifecycle::{
    attach, attach_foreign, detach, find, finish, os_thread, report_uncaught, set_thread_object,
    set_unfinished_thread_object, start, start_deferred, wait_for_non_daemons, with_stack,
};
pub use wait::{interrupt, park, sleep, unpark};

pub use crate::isolate::thread::{
    Counts, Event, Thread, Waits, all_threads, counts, hold_in_native, reset_peak, stop_the_world, stops,
};
pub use crate::sync::{Status, is_interrupted, set_status};
