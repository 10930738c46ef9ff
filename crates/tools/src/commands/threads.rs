//! The commands `Thread.*`.

use jdk::ThreadDump;
use vm::bindings::{thread_dumper, virtual_thread_commands};
use vm::{Env, Result};

use super::{Action, Arguments, Command, Parameter, refuse};
use crate::library::call_for_text;

const IMPACT: &str = "Medium: Depends on the number of threads.";

pub(super) const COMMANDS: &[Command] = &[
    Command {
        name: "Thread.print",
        description: "Prints the stack and the monitors of each platform thread, and any deadlock.",
        impact: IMPACT,
        is_in_bean: true,
        action: Action::Parsed(
            &[
                Parameter::switch("-l", "Adds the locks of java.util.concurrent"),
                Parameter::switch("-e", "Adds what each thread has allocated"),
            ],
            |env, it| Ok(ThreadDump { with_synchronizers: it.is_on("-l"), is_extended: it.is_on("-e") }.take(env)),
        ),
    },
    Command {
        name: "Thread.dump_to_file",
        description: "Writes the stack of each platform and virtual thread to a file.",
        impact: IMPACT,
        is_in_bean: true,
        action: Action::Parsed(
            &[
                Parameter::positional("filepath", "The file to write", "FILE"),
                Parameter::switch("-overwrite", "Replaces the file if it exists"),
                Parameter::option("-format", "plain, which is the default, or json", "STRING"),
            ],
            dump_to_file,
        ),
    },
    Command {
        name: "Thread.vthread_scheduler",
        description: "Prints the state of the scheduler of virtual threads.",
        impact: "Low",
        is_in_bean: true,
        action: Action::Parsed(&[], |env, _| call_for_text(env, virtual_thread_commands::PRINT_SCHEDULER, &[])),
    },
    Command {
        name: "Thread.vthread_pollers",
        description: "Prints the pollers that virtual threads wait on for I/O.",
        impact: "Low",
        is_in_bean: true,
        action: Action::Parsed(&[], |env, _| call_for_text(env, virtual_thread_commands::PRINT_POLLERS, &[])),
    },
];

fn dump_to_file(env: &mut Env, arguments: &Arguments) -> Result<String> {
    let method = match arguments.text("-format") {
        None | Some("plain") => thread_dumper::DUMP_THREADS,
        Some("json") => thread_dumper::DUMP_THREADS_TO_JSON,
        Some(other) => return Err(refuse(env, format!("'{other}' is not a format: choose plain or json"))),
    };
    let path = env.new_string(arguments.or_empty("filepath"))?;
    call_for_text(env, method, &[path.into(), arguments.is_on("-overwrite").into()])
}
