//! What a tool can ask for. Most operations are older names of diagnostic commands.

use jdk::{Flag, ThreadDump};
use vm::bindings::vm_support;
use vm::{Env, Result};

use super::request::Request;
use crate::commands::{self, Source, heap};
use crate::library::{call_for_text, summarize};

pub(super) const FAILED: i32 = -1;

pub(super) struct Reply {
    pub(super) status: i32,
    pub(super) text: String,
}

fn failure(reason: impl std::fmt::Display) -> Reply {
    Reply { status: FAILED, text: format!("{reason}\n") }
}

pub(super) fn perform(env: &mut Env, request: &Request) -> Reply {
    try_to_perform(env, request).unwrap_or_else(|throw| {
        let exception = env.catch(throw);
        let is_left_out = jdk::closed_world::is_closed() && exception.class().name == "java/lang/NoClassDefFoundError";
        let remedy = if is_left_out { ", which `--closed-world` left out: build without that option" } else { "" };
        failure(summarize(env, exception) + remedy)
    })
}

fn try_to_perform(env: &mut Env, request: &Request) -> Result<Reply> {
    let [first, second, third] = [0, 1, 2].map(|index| request.argument(index));
    let text = match request.operation.as_str() {
        "agentProperties" => call_for_text(env, vm_support::SERIALIZE_AGENT_PROPERTIES, &[])?,
        "datadump" => {
            jdk::print_threads(env);
            String::new()
        }
        "dumpheap" if first.is_empty() => return Ok(failure("No dump file specified")),
        "dumpheap" => {
            let Ok(level) = Some(third).filter(|level| !level.is_empty()).map(str::parse).transpose() else {
                return Ok(failure(format!("Invalid compress level: [{third}]")));
            };
            heap::Dump { only_live: second != "-all", replaces: false, level }.write(env, first)?
        }
        "getversion" => "2".to_owned(),
        "inspectheap" => {
            let histogram = heap::histogram(env, first != "-all");
            match second {
                "" => histogram,
                path => match env.blocking(|| std::fs::write(path, histogram)) {
                    Ok(()) => format!("Heap inspection file created: {path}\n"),
                    Err(error) => return Ok(failure(format!("Unable to create {path}: {error}"))),
                },
            }
        }
        "jcmd" => commands::execute(env, Source::Attach, first)?,
        "load" if first == "instrument" => crate::agents::load_dynamically(env, third),
        "load" => format!("{first} was not loaded: goblet loads no agent that is written in C\n"),
        "printflag" => Flag::named(first).map_or_else(|| format!("no such flag '{first}'\n"), |it| format!("{it}\n")),
        "properties" => call_for_text(env, vm_support::SERIALIZE_PROPERTIES, &[])?,
        "setflag" => match Flag::set(first, second) {
            Ok(()) => String::new(),
            Err(reason) => return Ok(failure(reason)),
        },
        "threaddump" => {
            let has = |letter| request.arguments.iter().any(|options| options.contains(letter));
            ThreadDump { with_synchronizers: has('l'), is_extended: has('e') }.take(env)
        }
        unknown => return Ok(failure(format!("Operation {unknown} not recognized!"))),
    };
    Ok(Reply { status: 0, text })
}
