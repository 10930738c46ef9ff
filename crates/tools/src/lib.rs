//! What Java's tools ask of a VM. Their clients are the JDK's own, and so is all of their code that is written in Java.
//!
//! This crate is internal to goblet: its API changes without notice.
//!
//! Each tool has a module, which reads its own options from [`jdk::Options::vm_arguments`] and states its invariants.
//!
//! - A program that uses no tool pays for none: no thread, no socket and no class.
//! - Nothing listens unless it was asked to.
//! - An agent or a debugger that is named at start must see every class arrive, and an image has loaded thousands. So
//!   the JDK then boots as it does on `java` ([`watches_from_start`]).

mod agents;
mod attach;
mod commands;
mod debugger;
mod library;
mod recorder;
mod remote_management;

pub use agents::has_launcher_agent;
use jdk::Options;
use vm::{Env, Natives};

/// The natives of the JDK's tools. An image names them by their positions here.
pub const NATIVES: &[&[Natives]] = &[agents::NATIVES, commands::bean::NATIVES, recorder::NATIVES];

/// The tools that change classes as they arrive.
pub struct Tools;

impl vm::Transformer for Tools {
    fn transform(&self, env: &mut Env, class: vm::NewClass) -> vm::Result<Option<Vec<u8>>> {
        agents::transform_new(env, class)
    }

    fn extend(
        &self,
        env: &mut Env,
        class: vm::NewClass,
        superclass: vm::Link<vm::Class>,
    ) -> vm::Result<Option<Vec<u8>>> {
        recorder::extend(env, class, superclass)
    }
}

/// Whether these options name an agent or a debugger.
pub fn watches_from_start(options: &Options) -> bool {
    const PREFIXES: [&str; 3] = ["-javaagent:", "-agentlib:jdwp", "-Xrunjdwp"];
    options.vm_arguments.iter().any(|word| PREFIXES.iter().any(|prefix| word.starts_with(prefix)))
}

/// Starts the tools that the options name, after the JDK's boot and before the program is loaded. One that cannot start
/// ends the process.
pub fn start(env: &mut Env) {
    // Before any tool runs Java, which the JIT might compile.
    debugger::start(env);
    attach::start(env);
    agents::start(env);
    recorder::start(env);
    remote_management::start(env);
}
