//! The VM's log, in the syntax and the format of HotSpot's `-Xlog`, which log viewers read.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Each message has a [`Tags`] and a [`Level`]. A [`Setting`] says which of them go to an output. To log something new,
//! add its row to `tags.rs` and call [`log!`].
//!
//! - A message that no output wants costs one load, and is not formatted.
//! - A line is one `write`, so it is whole beside the program's own output, and on disk when the process dies.
//! - A failed write never stops the program.
//! - Logging touches no object and reaches no safepoint, so the collector can do it.
//!
//! # Layers
//!
//! 1. `host`, `tags`: clocks and identities; what there is to log.
//! 2. `decorators`, `file`, `setting`: the parts of an output, and their syntax.
//! 3. `log`: the outputs of one VM.

mod decorators;
mod file;
mod host;
mod log;
mod setting;
mod tags;

pub use host::{CalendarTime, ProcessorTime};
pub use log::{Log, OpenError};
pub use setting::{Setting, SyntaxError};
pub use tags::{Level, Tags};

/// `log!(log, Info, GcHeap, "format", arguments)`.
#[macro_export]
macro_rules! log {
    ($log:expr, $level:ident, $tags:ident, $($message:tt)*) => {{
        let log: &$crate::Log = &$log;
        if log.wants($crate::Tags::$tags, $crate::Level::$level) {
            log.write($crate::Tags::$tags, $crate::Level::$level, format_args!($($message)*));
        }
    }};
}
