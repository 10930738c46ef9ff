//! Flight Recorder: the VM's half of the module `jdk.jfr`.
//!
//! The library keeps the recordings and their settings, describes the types, instruments event classes and reads files.
//! This is what it asks of a VM, through the natives of `jdk.jfr.internal.JVM`. Start at `natives.rs`, then `store.rs`.
//!
//! | Modules | Job |
//! |---|---|
//! | `schema` | The VM's event types, as the JDK declares them |
//! | `bytes`, `value`, `constants` | Encoding |
//! | `store`, `chunk` | From events to files |
//! | `state` | The recorder, and how the VM adds an event |
//! | `events`, `sampler`, `periodic` | The VM's events |
//! | `extension`, `event_classes`, `writer`, `method_tracing` | Events that are written in Java |
//! | `natives`, `commands`, `log` | The library's natives, `jcmd` and the options |
//!
//! - Nothing of the recorder exists until the library initializes its class `JVM`. No build does that, so an image has
//!   none of its state. A program that merely has event classes does not either.
//! - Events and their fields are named here, and never numbered. A field that this JDK lacks is left out, and one that
//!   goblet does not know is zero.
//! - An event is encoded at once, with the constants that it names. So objects may move and classes may be unloaded.
//! - Adding an event reaches no safepoint and does no I/O. Files are written in native state.

mod bytes;
mod chunk;
mod commands;
mod constants;
mod event_classes;
mod events;
mod extension;
mod log;
mod method_tracing;
mod natives;
mod periodic;
mod sampler;
mod schema;
mod state;
mod store;
mod value;
mod writer;

use vm::{Class, Env, Link, NewClass, Result};

pub(crate) use self::commands::COMMANDS;
pub(crate) use self::natives::NATIVES;

/// Gives an event class its members, and keeps it instrumented when an agent or a debugger redefines it.
pub(crate) fn extend(env: &mut Env, class: NewClass, superclass: Link<Class>) -> Result<Option<Vec<u8>>> {
    if !extension::is_event(superclass) {
        return Ok(None);
    }
    let extended = extension::extend(class.bytes, superclass, class.loader.is_boot());
    match class.name.and_then(|name| class.loader.find(name)) {
        Some(loaded) if event_classes::is_instrumented(env, loaded) => {
            event_classes::instrument(env, loaded, extended.as_deref().unwrap_or(class.bytes)).map(Some)
        }
        _ => Ok(extended),
    }
}

/// Applies `-XX:FlightRecorderOptions`, and starts the recording of each `-XX:StartFlightRecording`.
pub(crate) fn start(env: &mut Env) {
    type Step = fn(&mut Env, &str) -> Result<()>;
    const STEPS: [(&str, Step); 2] = [
        ("-XX:FlightRecorderOptions", commands::apply_options),
        ("-XX:StartFlightRecording", commands::start_recording),
    ];
    for (name, step) in STEPS {
        for (option, rest) in jdk::options().vm_arguments.iter().filter_map(|it| Some((it, it.strip_prefix(name)?))) {
            let Some(list) = rest.strip_prefix([':', '=']).or(rest.is_empty().then_some(rest)) else {
                vm::fatal(&format!("there is no option `{option}`\n  hint: `{name}` takes its values after a `:`"))
            };
            if let Err(throw) = env.scope(|env| step(env, list)) {
                let exception = env.catch(throw);
                let cause = env.message_of(exception).unwrap_or_else(|| env.describe(exception));
                vm::fatal(&format!("cannot apply `{option}`\n  cause: {cause}"))
            }
        }
    }
}
