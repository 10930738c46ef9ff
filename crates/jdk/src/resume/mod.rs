//! Hands a booted JDK from the process that built an image to the processes that start from it.
//!
//! [`table`] lists what belongs to a process. A build calls [`suspend`] to take its own out of the heap,
//! and an executable calls [`resume`] to put its own in.
//!
//! `table.rs` is the one list of the class library's state that belongs to a process. Each row says what happens to it:
//! set anew at start, cleared, or initialized only at run time. The same rows tell the compiler what it must not fold,
//! and build-time initializers what they must not read. Where it can, a step reruns the library's own boot method, so
//! properties are derived exactly as on `java`. A property that the boot read and no step repeats is a build option.
//! Changing it at start is an error, or a warning if that comes from `java`'s variables. `forbidden.rs` lists the
//! objects that fail a build, such as an open file or a started thread.

mod class_path;
mod forbidden;
pub mod hosting;
mod late_options;
pub(crate) mod missing_module;
mod modules;
mod rehearsal;
mod shortcuts;
mod steps;
mod suspend;
mod table;

use vm::bindings::shutdown;
use vm::{Env, Global, Result, thread};

pub use self::class_path::{append_to_class_path, close_class_path, drop_manifest_entries, set_class_path};
pub use self::forbidden::{Forbidden, forbidden};
pub use self::modules::limit_system_modules;
pub use self::rehearsal::{rehearse, rehearse_launch, rehearse_linking};
pub(crate) use self::shortcuts::NATIVES;
pub use self::suspend::suspend;
use self::table::{Remedy, TABLE};
pub use self::table::{initializes_at_run_time, is_build_option, is_fixed_by_build, is_process_state};

/// What a build takes for the size of a page, on any machine.
pub(crate) const PAGE_SIZE_IN_IMAGE: i32 = 4 << 10;

/// Makes the calling thread the main thread of the JDK in an image, as if that had just booted in this process.
pub fn resume(env: &mut Env) -> Result<()> {
    env.scope(|env| {
        thread::set_thread_object(env, Global::MainThread.get(env).expect("the JDK has booted"));
        crate::process::signal::start(env);
        if env.isolate().config.is_guest {
            crate::sys::holdings::start();
        }
        if has_shutdown_hooks(env) {
            crate::process::signal::start_dispatcher();
        }
        set_anew(env)?;
        late_options::apply(env)
    })
}

fn set_anew(env: &mut Env) -> Result<()> {
    TABLE.iter().try_for_each(|row| match row.remedy {
        // A class that is not initialized yet will find out for itself.
        Remedy::SetAnew(step) if row.class.initialized().is_some() => step(env),
        _ => Ok(()),
    })
}

/// A class that was forced to initialize at build time may have added one.
fn has_shutdown_hooks(env: &Env) -> bool {
    let hooks = shutdown::CLASS.initialized().and_then(|_| shutdown::HOOKS.get(env));
    hooks.is_some_and(|hooks| (0..hooks.length()).any(|slot| env.element(hooks, slot).is_some()))
}
