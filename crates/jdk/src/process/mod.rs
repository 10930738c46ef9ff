//! What the natives of every package share of the process around them: its threads, its signals, and a build's
//! stand-ins for its environment.

mod attach;
pub(crate) mod perf_data;
pub(crate) mod signal;
mod surroundings;
pub(crate) mod thread_dump;
pub(crate) mod waiting;

pub use attach::adopt;
pub(crate) use attach::{adopt_into, shut_down};
pub use surroundings::Surroundings;
pub(crate) use surroundings::{check_endless_wait, surroundings};
