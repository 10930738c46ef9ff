//! Blocking on a monitor, and the state that a thread shows meanwhile. Class loading needs this much, so nothing here
//! allocates or makes an exception.

pub(crate) mod lock;
pub(crate) mod queue;
mod status;

pub(crate) use status::take_interrupt;
pub use status::{Status, is_interrupted, set_status};
