//! Has the interpreter show, and the JIT leave alone, just what the requests need.
//!
//! | Request | Shown | Interpreted |
//! |---|---|---|
//! | Breakpoint, watched field | Its instructions | The methods that have them |
//! | Step over or out | The step's frame and its callers | The frames that exist |
//! | Step into | Also the start of each call | Also every new call |
//! | Method entry, method exit | The start of each call, each return | Everything |

use rustc_hash::FxHashSet;
use vm::Env;
use vm::debug::Shown;
use vm::dependencies;

use super::requests::{EventKind, Request};
use super::step::Depth;
use super::{debugger, state};

/// Follows each change of the requests, and of what diverts threads.
pub(super) fn update(env: &mut Env) {
    let mut routes = env.blocking(|| debugger().routes.lock().unwrap());
    env.scope(|env| {
        let mut state = state();
        let steps_into = |request: &Request| request.step.as_ref().is_some_and(|step| step.depth == Depth::Into);
        let returns = state.has_request(EventKind::is_exit);
        let calls = returns || state.requests.iter().any(|it| it.kind == EventKind::MethodEntry || steps_into(it));
        let frames = calls || state.has_request(|kind| kind == EventKind::Step) || state.threads.any_is_diverted();
        let sites: Vec<_> = state.requests.iter().flat_map(|request| &request.sites).copied().collect();
        let monitors = state.has_request(|kind| EventKind::OF_MONITORS.contains(&kind));
        routes.show(&Shown { sites: &sites, frames, calls, returns, monitors });

        let wanted: FxHashSet<_> = sites.iter().map(|site| site.method).collect();
        state.interpreted.difference(&wanted).for_each(|method| method.set_interpreted_only(false));
        let added: FxHashSet<_> = wanted.difference(&state.interpreted).copied().collect();
        added.iter().for_each(|method| _ = env.mirror(method.holder));
        state.interpreted = wanted;
        drop(state);
        dependencies::change_bytecode(env, &added, |_| added.iter().for_each(|it| it.set_interpreted_only(true)));
        jit::interpret_calls(calls);
    });
}

/// Has each frame that is compiled now go on in the interpreter, and each thread that runs look at what is new.
pub(super) fn leave_compiled_frames(env: &mut Env) {
    jit::deoptimize_frames(env, |_| true, &|_| true);
    vm::thread::all_threads().iter().for_each(|thread| thread.request_poll());
}
