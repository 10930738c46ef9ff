//! Replaces the library's methods that would make every start or exit pay for what few programs use.

use heap::Collector;
use vm::bindings::{
    lazy_loggers, log_manager, logger, logger_finder_loader, logger_level, misc_vm, shutdown, throwable,
};
use vm::{Env, Handle, Natives, Result, isolate, monitor, natives};

pub(crate) const NATIVES: &[Natives] = &[
    natives!("jdk/internal/misc/VM", [("maxDirectMemory", "()J", max_direct_memory)]),
    natives!(
        "java/lang/Shutdown",
        [("add", "(IZLjava/lang/Runnable;)V", add_hook), ("logRuntimeExit", "(I)V", log_exit)]
    ),
];

/// By default this is the heap's maximum, which takes reading the control group's files.
fn max_direct_memory(_: &mut Env) -> i64 {
    let given = crate::options().property("sun.nio.MaxDirectMemorySize").and_then(|size| size.parse().ok());
    given.filter(|&size| size >= 0).unwrap_or_else(|| isolate().heap.statistics().max.cast_signed())
}

/// Fills one of the library's slots for shutdown hooks. From then on, a signal needs the thread that runs them.
fn add_hook(env: &mut Env, slot: i32, even_during_shutdown: bool, hook: Option<Handle>) -> Result<()> {
    crate::process::signal::start_dispatcher();
    let [lock, hooks] =
        [shutdown::LOCK, shutdown::HOOKS].map(|field| field.get(env).expect("the class is initialized"));
    let Some(index) = usize::try_from(slot).ok().filter(|&index| index < hooks.length()) else {
        return Err(env.throw("java/lang/IllegalArgumentException", format!("Invalid slot: {slot}")));
    };
    let is_over = misc_vm::IS_SHUTDOWN.call(env, &[])?.int() != 0;
    monitor::enter(env, lock)?;
    let (running, is_taken) = (shutdown::CURRENT_RUNNING_HOOK.get(env), env.element(hooks, index).is_some());
    let is_late = is_over || running >= if even_during_shutdown { slot } else { 0 };
    if !is_taken && !is_late {
        env.set_element(hooks, index, hook);
    }
    monitor::exit(env, lock)?;
    match (is_taken, is_late) {
        (true, _) => {
            Err(env.throw("java/lang/InternalError", format!("Shutdown hook at slot {slot} already registered")))
        }
        (_, true) => Err(env.throw("java/lang/IllegalStateException", "Shutdown in progress")),
        _ => Ok(()),
    }
}

/// `System.exit` logs itself at the debug level, and finding the logger loads some 300 classes. The level is off unless
/// a property configures logging or the program has used it.
fn log_exit(env: &mut Env, status: i32) -> Result<()> {
    let mut is_configured =
        [log_manager::CLASS, logger_finder_loader::CLASS].into_iter().any(|it| it.initialized().is_some());
    for name in ["java.util.logging.config.class", "java.util.logging.config.file", "jdk.system.logger.level"] {
        is_configured |= crate::options().property(name).is_some();
    }
    if is_configured && let Err(throw) = log_with_logger(env, status) {
        let message = env.message_of(env.catch(throw));
        eprintln!("Runtime.exit({status}) logging failed: {}", message.as_deref().unwrap_or("null"));
    }
    Ok(())
}

fn log_with_logger(env: &mut Env, status: i32) -> Result<()> {
    let arguments = [env.new_string("java.lang.Runtime")?.into(), env.nullable(base_module()).into()];
    let logger = lazy_loggers::GET_LOGGER.call(env, &arguments)?;
    let logger: Handle = logger.object().ok_or_else(|| env.throw_null_pointer())?;
    logger_level::CLASS.initialize(env)?;
    let debug = logger_level::DEBUG.get(env).into();
    if logger::IS_LOGGABLE.call(env, logger, &[debug])?.int() != 0 {
        let call = env.new_string(&format!("Runtime.exit({status})"))?;
        let trace = throwable::NEW.construct(env, &[call.into()])?;
        let message = env.new_string(&format!("Runtime.exit() called with status: {status}"))?;
        logger::LOG.call(env, logger, &[debug, message.into(), trace.into()])?;
    }
    Ok(())
}

fn base_module() -> u32 {
    vm::world().java_base().object.get().map_or(0, heap::ObjRef::bits)
}
