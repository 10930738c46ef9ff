//! The commands, by their sets.

pub(super) mod class_file;
mod heap;
mod machine;
mod objects;
mod threads;
mod types;

use vm::Env;

use super::requests::{self, EventKind};
use super::transport::Connection;
use super::wire::{Error, Input, Outcome, Output};

const DISPOSE: (u8, u8) = (1, 6);

/// Answers commands until the session ends.
pub(super) fn serve(env: &mut Env, connection: &Connection) {
    while let Some(command) = env.blocking(|| connection.receive()) {
        let mut reply = Output::reply(command.id, None);
        if let Err(error) = env.scope(|env| run(env, command.name, &mut Input(&command.data), &mut reply)) {
            reply = Output::reply(command.id, Some(error));
        }
        // The reply to a call is another thread's to send.
        if reply.is_packet() {
            env.blocking(|| connection.send(reply));
        }
        if command.name == DISPOSE {
            return;
        }
    }
}

fn run(env: &mut Env, name: (u8, u8), input: &mut Input, out: &mut Output) -> Outcome {
    match name {
        DISPOSE => Ok(()),
        (1, number) => machine::virtual_machine(env, number, input, out),
        (2, number) => types::reference_type(env, number, input, out),
        (3, number) => types::class_type(env, number, input, out),
        (4, 1) => objects::new_array(env, input, out),
        (5, 1) => types::class_type(env, types::INVOKE_METHOD, input, out),
        (6, number) => types::method(env, number, input, out),
        (9, number) => objects::object(env, number, input, out),
        (10, 1) => objects::string_value(env, input, out),
        (11, number) => threads::thread(env, number, input, out),
        (12, number) => threads::thread_group(env, number, input, out),
        (13, number) => objects::array(env, number, input, out),
        (14, 1) => types::visible_classes(env, input, out),
        (15, 1) => requests::set(env, input).map(|id| _ = out.int(id)),
        (15, 2) => requests::clear(env, input),
        (15, 3) => {
            requests::remove(env, |request| request.kind == EventKind::Breakpoint);
            Ok(())
        }
        (16, number) => threads::stack_frame(env, number, input, out),
        (17, 1) => input.class(env).map(|class| _ = out.tagged_class(env, class)),
        (18, number) => objects::module(env, number, input, out),
        _ => Err(Error::NotImplemented),
    }
}
