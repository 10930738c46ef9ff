//! The search behind the exception handler stub.

use heap::range;

use crate::frame::{Frame, FrameKind};
use crate::stack::interpreted::InterpretedFrame;
use crate::{Env, Handle, Result, Throw, dependencies, link, monitor, world};

/// Finds the nearest frame that wants the pending exception, and leaves its stack pointer and the address of its
/// landing pad in the thread's first two arguments. The search ends at an entry frame at the latest. In an
/// isolate that is being torn down, nothing else catches.
#[cold]
pub(super) fn find_handler(env: &mut Env, throw: Throw) {
    let exception = env.catch(throw);
    let stubs = &world().stubs;
    let isolate = env.isolate();
    let found = env.thread().frames().find_map(|frame| {
        let landing_pad = match frame.kind {
            FrameKind::Entry => Some(stubs.entry_landing_pad()),
            _ if isolate.is_terminating() => None,
            FrameKind::Compiled(..) if frame.is_marked() => {
                let outcome = deoptimize(env, frame, Some(exception));
                outcome
                    .map_err(|throw| exception.replace(env.catch(throw).get()))
                    .ok()
                    .map(|()| stubs.interpreter_take_over())
            }
            FrameKind::Compiled(code, stack_map) => {
                (stack_map.landing_pad != 0).then(|| code.start + stack_map.landing_pad)
            }
            FrameKind::Interpreted(interpreted) => {
                catches(env, interpreted, frame.sp, exception).then(|| stubs.interpreter_landing_pad())
            }
            FrameKind::Native(_) => None,
        };
        // Tear-down may have begun while the handler's type was resolved, and have replaced the exception.
        let landing_pad = landing_pad.filter(|_| matches!(frame.kind, FrameKind::Entry) || !isolate.is_terminating());
        if isolate.config.log.wants(logging::Tags::Exceptions, logging::Level::Info) {
            log(env, exception, frame, landing_pad.is_some());
        }
        Some((frame.sp, landing_pad?))
    });
    let (sp, landing_pad) = found.expect("Java only runs above an entry frame");
    env.throw_object(exception);
    env.thread().set_argument(0, sp as u64);
    env.thread().set_argument(1, range::address(landing_pad).addr() as u64);
}

pub(super) fn deoptimize(env: &mut Env, frame: Frame, exception: Option<Handle>) -> Result<()> {
    dependencies::deoptimizer().expect("only the JIT's code is deoptimized").deoptimize(env, frame, exception)
}

/// Moves `frame` to its handler for `exception`, or releases its monitors if it has none.
fn catches(env: &mut Env, frame: InterpretedFrame, sp: usize, exception: Handle) -> bool {
    let (method, bci) = (frame.method(), frame.bci());
    frame.clear_stack();
    let is_skipped = env.observer().is_some_and(|observer| observer.skips_handlers(sp));
    let handlers = if is_skipped { &[] } else { method.info.handlers.as_slice() };
    for handler in handlers.iter().filter(|handler| (handler.start..handler.end).contains(&bci)) {
        let matches = handler.catch_type == 0
            || match link::resolve_class(env, method.constants, handler.catch_type) {
                Ok(class) => exception.is_instance_of(class),
                Err(throw) => {
                    exception.replace(env.catch(throw).get());
                    false
                }
            };
        if matches {
            frame.set_bci(handler.target);
            return true;
        }
    }
    monitor::exit_newest(env, frame.monitors());
    if frame.is_unbalanced() && !is_skipped {
        let throw = env.throw_bare(monitor::ILLEGAL_STATE);
        exception.replace(env.catch(throw).get());
    }
    false
}

/// `-Xlog:exceptions`.
fn log(env: &Env, exception: Handle, frame: Frame, lands: bool) {
    let message = env.message_of(exception).map(|message| format!(": {message}")).unwrap_or_default();
    let code = match frame.kind {
        FrameKind::Interpreted(_) => "interpreted",
        FrameKind::Compiled(..) => "compiled",
        FrameKind::Native(_) | FrameKind::Entry => "native",
    };
    let action = if lands { "lands in" } else { "unwinds" };
    for activation in frame.activations() {
        logging::log!(
            env.isolate().config.log,
            Info,
            Exceptions,
            "{}{message} {action} {code} {activation}",
            exception.class()
        );
    }
}
