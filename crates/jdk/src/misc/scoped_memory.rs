//! `jdk.internal.misc.ScopedMemoryAccess`.

use vm::meta::MethodFlags;
use vm::thread::{Thread, stop_the_world};
use vm::{Env, Natives, natives, nothing};

pub(crate) const NATIVES: Natives = natives!(
    "jdk/internal/misc/ScopedMemoryAccess",
    [
        (
            "closeScope0",
            "(Ljdk/internal/foreign/MemorySessionImpl;Ljdk/internal/misc/ScopedMemoryAccess$ScopedAccessError;)V",
            close_scope,
        ),
        ("registerNatives", "()V", nothing),
    ]
);

/// How deep in a stack a `@Scoped` method can be while it accesses memory. The library promises no more.
const SCOPED_DEPTH: usize = 10;

/// Returns once no thread can be between checking that the session is open and using its memory.
///
/// The session is already marked as closed. So a thread that was once seen outside every `@Scoped` method will fail
/// its next check, and those methods are short. Compiled code that reuses a check is deoptimized first.
fn close_scope(env: &mut Env) {
    vm::dependencies::deoptimizer().inspect(|it| it.arena_closed(env));
    let is_accessing = |thread: &Thread| {
        thread.is_allocating()
            || thread.activations().take(SCOPED_DEPTH).any(|frame| frame.method.flags.has(MethodFlags::SCOPED))
    };
    let mut suspects = vm::thread::all_threads();
    loop {
        stop_the_world(env, |_, _| suspects.retain(|thread| is_accessing(thread)));
        if suspects.is_empty() {
            return;
        }
        env.blocking(std::thread::yield_now);
    }
}
